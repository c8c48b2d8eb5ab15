#include "hedgerow/io/listing.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"

namespace hedgerow {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name.starts_with('_');
}

void collect(const fs::path& path, std::vector<std::string>& paths) {
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    paths.push_back(path);
    return;
  }
  const fs::directory_iterator entries(path, error);
  if (error) fail(ErrorKind::io, "cannot list {}: {}", quote(path.string()), error.message());
  for (const fs::directory_entry& entry : entries) {
    if (!is_hidden(entry.path())) collect(entry.path(), paths);
  }
}

std::vector<std::string> expand(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> matches(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return matches;
}

// Removes the leading run of digits from `text` and returns it without its leading zeros.
std::string_view take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

}  // namespace

bool natural_less(std::string_view a, std::string_view b) {
  const bool bytes_less = a < b;
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a[0] != b[0]) {
      return a < b;
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.size() != b.size() ? a.empty() : bytes_less;
}

std::vector<File> list_files(const std::string& location) {
  std::vector<std::string> paths;
  std::error_code error;
  if (location.find_first_of("*?[") == std::string::npos || fs::exists(location, error)) {
    collect(location, paths);
  } else {
    for (const std::string& match : expand(location)) {
      if (!is_hidden(match)) collect(match, paths);
    }
  }
  if (paths.empty()) fail(ErrorKind::not_found, "there are no data files in {}", quote(location));
  std::ranges::sort(paths, natural_less);
  return {paths.begin(), paths.end()};
}

}  // namespace hedgerow
