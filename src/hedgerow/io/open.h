#pragma once

#include <memory>
#include <string>

#include "hedgerow/io/read_options.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// Opens a file, a directory or a glob, of whatever format its content shows.
std::shared_ptr<Source> open_source(const std::string& location, const ReadOptions& options);

}  // namespace hedgerow
