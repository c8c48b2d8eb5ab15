#pragma once

#include <string>
#include <string_view>

namespace hedgerow {

// How the name of a file starts while it is being written.
inline constexpr const char* unfinished_prefix = ".hedgerow-";

// A file that appears under its name whole or not at all: bytes go to a hidden sibling, which
// `commit` renames and the destructor otherwise removes. Pipes, devices and "-" (standard output)
// are written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  // Where the bytes are until `commit`, for a library that must open the file itself.
  const std::string& working_path() const { return temporary_.empty() ? path_ : temporary_; }

  void write(std::string_view bytes);
  void commit();

 private:
  std::string path_;
  std::string target_;  // path_ with links followed
  std::string temporary_;
  int descriptor_ = -1;
};

void write_file(const std::string& path, std::string_view bytes);

}  // namespace hedgerow
