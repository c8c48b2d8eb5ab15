#pragma once

#include <cstddef>

#include "hedgerow/model/model.h"

namespace hedgerow {

// The model's inputs, for at most `most` of the rows of `data`, in one batch. The rows are drawn
// one from each of as many equal stretches, and always alike. Fails if there are none.
Table sample_inputs(const Model& model, const Dataset& data, size_t most, Context& context);

// A table in memory as a dataset.
Dataset dataset_of(Table table);

// For a further pass over rows whose unseen levels need no report. It stops when `context` would.
Context silenced(Context& context);

}  // namespace hedgerow
