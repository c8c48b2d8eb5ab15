#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace arrow::fs {
class FileSystem;
struct FileInfo;
}  // namespace arrow::fs
namespace arrow::io {
class RandomAccessFile;
}

namespace hedgerow {

struct Location;

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills `out`, or as much of it as the stream has left, and returns the count.
  virtual size_t read(std::span<char> out) = 0;
};

// A file, local or remote, that can be opened repeatedly.
class File {
 public:
  File(const Location& place, const arrow::fs::FileInfo& info);

  // Copies a stream to a private temporary file, which lasts as long as this and its copies do.
  static File spool(ByteStream& stream, std::string name);

  // For messages: the path, or the URL without its credentials.
  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }
  int64_t changed_at() const { return changed_at_; }  // nanoseconds from 1970, when it was listed
  bool is_spooled() const { return remover_.use_count() > 0; }

  // A hash of every byte.
  std::string checksum() const;

  // A text that is another if the file is another, or has changed.
  std::string version() const;

  // `count` bytes from `offset`, or as many as there are.
  std::string peek(uint64_t offset, size_t count) const;

  std::shared_ptr<arrow::io::RandomAccessFile> open() const;

  // The content, decompressed and, if `encoding` is given, converted from it to UTF-8.
  std::unique_ptr<ByteStream> open_text(const std::string& encoding = {}) const;

  // For libraries that want a path: this file if it is local, or else a spooled copy.
  File on_local_disk() const;
  const std::string& path() const { return path_; }

 private:
  std::shared_ptr<arrow::fs::FileSystem> system_;
  std::string path_;
  std::string name_;
  uint64_t size_;
  int64_t changed_at_;
  std::shared_ptr<void> remover_;
};

// Lower case, without the dot or a compression suffix: "csv" for "A.CSV.gz".
std::string extension_of(std::string_view name);

bool is_compressed(std::string_view name);
bool is_utf8(std::string_view text);

}  // namespace hedgerow
