#pragma once

#include <string>

#include "hedgerow/io/source.h"

namespace hedgerow {

// Streams `source` to a path or a URL, in the format that its extension names. "-", and a name
// with no extension, get CSV. The file appears only once it is whole.
void write(const Source& source, const std::string& location, Context& context);

}  // namespace hedgerow
