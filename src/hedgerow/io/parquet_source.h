#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hedgerow/io/file.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// Columns are matched by name; in a file that lacks one, its values are missing.
std::shared_ptr<Source> open_parquet(std::vector<File> files, std::string description);

}  // namespace hedgerow
