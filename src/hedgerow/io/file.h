#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace arrow::io {
class RandomAccessFile;
}

namespace hedgerow {

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills `out`, or as much of it as the stream has left, and returns the count.
  virtual size_t read(std::span<char> out) = 0;
};

// A file that can be opened repeatedly. A pipe is read into memory to make it so.
class File {
 public:
  explicit File(std::string path);

  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }

  // Lower case, without the dot or a compression suffix: "csv" for "A.CSV.gz".
  std::string extension() const;
  bool is_compressed() const;
  bool starts_with(std::string_view magic) const;

  std::shared_ptr<arrow::io::RandomAccessFile> open() const;

  // The content, decompressed and, if `encoding` is given, converted from it to UTF-8.
  std::unique_ptr<ByteStream> open_text(const std::string& encoding) const;

 private:
  std::string name_;
  uint64_t size_ = 0;
  std::shared_ptr<const std::string> content_;
};

bool is_utf8(std::string_view text);

}  // namespace hedgerow
