#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "hedgerow/io/location.h"

namespace arrow::io {
class OutputStream;
}

namespace hedgerow {

// A local file, an object at a URL, or "-" for standard output. It is compressed if its name ends
// in .gz, .bz2 or .zst, and appears under that name only on `commit`.
class Output {
 public:
  explicit Output(const Location& location);
  ~Output();

  // Quoted, for messages.
  const std::string& name() const { return name_; }

  // Closing it commits nothing.
  const std::shared_ptr<arrow::io::OutputStream>& stream() const { return stream_; }

  void write(std::string_view bytes);
  void commit();

  // Of the bytes in the file.
  std::string checksum() const;

 private:
  class Target;

  std::string name_;
  std::shared_ptr<Target> target_;
  std::shared_ptr<void> codec_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

}  // namespace hedgerow
