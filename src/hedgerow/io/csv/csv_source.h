#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hedgerow/io/file.h"
#include "hedgerow/io/read_options.h"
#include "hedgerow/io/source.h"

namespace hedgerow {

// The files must have the same columns, in any order. Types are decided over all of them at once.
std::shared_ptr<Source> open_csv(std::vector<File> files, ReadOptions options,
                                 std::string description);

}  // namespace hedgerow
