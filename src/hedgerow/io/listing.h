#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/io/file.h"

namespace hedgerow {

// The files that a path, a directory or a glob names, in natural order. In a directory or a glob,
// names that start with '.' or '_' (such as _SUCCESS) are passed over.
std::vector<File> list_files(const std::string& location);

// Compares runs of digits as numbers, so that part-2 comes before part-10.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace hedgerow
