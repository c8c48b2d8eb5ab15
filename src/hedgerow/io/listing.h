#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/io/file.h"

namespace hedgerow {

struct Listing {
  std::string name;  // of what was listed, for messages
  std::string root;  // the start of each file's name that was given rather than found
  std::vector<File> files;
  std::string text;  // as it was given, credentials and all, to list it again
};

// The files that a path, a URL, a directory or a glob names, in natural order. In a directory or
// a glob, names that start with '.' or '_' (such as _SUCCESS) are passed over.
Listing list_files(const std::string& text);

// Compares runs of digits as numbers, so that part-2 comes before part-10.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace hedgerow
