#pragma once

#include "hedgerow/io/output.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

void write_parquet(const Source& source, Output& output, Context& context);
void write_ipc(const Source& source, Output& output, Context& context);

}  // namespace hedgerow
