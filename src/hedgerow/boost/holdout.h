// Choosing validation rows from among the training rows.
#pragma once

#include <cstdint>
#include <vector>

#include "hedgerow/collective/collective.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

// By batch and row, whether it is held out.
using RowMarks = std::vector<std::vector<bool>>;

// The rows where a column is true or positive. Fails on any value that is not a clear yes or no.
RowMarks marked_rows(const Table& table, size_t column);

// About `fraction` of the rows, chosen by their content, so that their order is irrelevant and
// twins stay together. Only a group of twins large enough to skew the result is divided.
RowMarks hashed_rows(const Table& table, double fraction, int64_t seed, Context& context,
                     Collective& collective);

// Moves the marked rows out of `train`.
Examples hold_out(Examples& train, const RowMarks& marks, Context& context);

}  // namespace hedgerow
