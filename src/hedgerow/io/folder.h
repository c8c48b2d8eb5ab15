#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/io/file.h"
#include "hedgerow/io/location.h"

namespace hedgerow {

// A folder, local or remote. It need not exist until something is written in it.
class Folder {
 public:
  explicit Folder(const std::string& location);

  Folder operator/(std::string_view child) const;

  bool is_local() const { return location_.is_local(); }
  Location locate(std::string_view child) const;

  // For messages, and for other programs to open.
  std::string name_of(std::string_view child) const;

  // Local folders that it makes are private to their user.
  void create() const;

  std::vector<std::string> folders() const;
  std::vector<File> files() const;
  std::optional<File> file(std::string_view child) const;

  std::optional<std::string> read(std::string_view child) const;

  // Atomically.
  void write(std::string_view child, std::string_view bytes) const;

  void remove(std::string_view child) const;

  // Removes the files that `is_ours` and unfinished output, and then the folder if that empties it.
  // Nothing else is ever deleted. Returns the bytes freed.
  uint64_t remove_files(const std::function<bool(const std::string&)>& is_ours) const;

 private:
  Location location_;
};

// The last part of a file's name.
std::string base_name(const File& file);

}  // namespace hedgerow
