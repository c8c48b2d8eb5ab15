#pragma once

#include <memory>

#include "hedgerow/io/source.h"

struct ArrowArrayStream;

namespace hedgerow {

// Takes over a stream of record batches given through Arrow's C interface, as pyarrow, pandas,
// Polars and DuckDB export it.
std::shared_ptr<Source> arrow_source(ArrowArrayStream* stream);

}  // namespace hedgerow
