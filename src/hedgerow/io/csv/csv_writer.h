#pragma once

#include "hedgerow/core/context.h"
#include "hedgerow/core/output_file.h"
#include "hedgerow/table/table.h"

namespace hedgerow {

// Appends the rows of `table` to `file` as RFC 4180 text, after a header if `with_header`.
void write_csv(const Table& table, bool with_header, OutputFile& file, Context& context);

}  // namespace hedgerow
