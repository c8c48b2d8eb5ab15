// From the project's tables to Arrow's record batches.
#pragma once

#include "hedgerow/io/source.h"

namespace arrow {
class Array;
}

namespace hedgerow {

// Integers become int64 and text utf8, however they were stored.
std::shared_ptr<arrow::Array> arrow_array(const Column& column, const Field& field);

// Delivers at least one batch, even if the table has no rows.
void to_arrow(const Table& table, Context& context, const Source::ArrowSink& sink);

}  // namespace hedgerow
