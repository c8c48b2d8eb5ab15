// The one spelling of each value as text: for output, and for values used as levels or classes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hedgerow/table/column.h"

namespace hedgerow {

// Appends a present value of a column whose type is not `real`. Times are ISO 8601, in UTC.
void append_text(const Column& column, int64_t value, std::string& out);

// The same values as a column of type `text`.
Column as_text(const Column& column);

// Each row of a text column; empty where it is missing.
std::vector<std::string> texts_of(const Column& text);

}  // namespace hedgerow
