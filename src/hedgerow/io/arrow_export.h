#pragma once

#include "hedgerow/io/source.h"

struct ArrowArrayStream;

namespace hedgerow {

// Reads all of `source` and offers it through Arrow's C stream interface.
void export_stream(const Source& source, Request request, Context& context,
                   ArrowArrayStream* stream);

}  // namespace hedgerow
