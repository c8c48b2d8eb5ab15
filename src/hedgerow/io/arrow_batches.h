// From the project's tables to Arrow's record batches.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>

#include "hedgerow/table/table.h"

namespace hedgerow {

// Integers are int64, reals float64 and text utf8, however they were stored.
std::shared_ptr<arrow::Schema> arrow_schema(std::span<const Field> fields);

arrow::RecordBatchVector arrow_batches(const Table& table, Context& context);

}  // namespace hedgerow
