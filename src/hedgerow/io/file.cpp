#include "hedgerow/io/file.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <utility>

#include "hedgerow/io/arrow_status.h"
#include "hedgerow/io/transcoder.h"

namespace hedgerow {
namespace {

std::optional<arrow::Compression::type> compression_of(const std::filesystem::path& path) {
  const std::string suffix = lower_case(path.extension().string());
  if (suffix == ".gz") return arrow::Compression::GZIP;
  if (suffix == ".bz2") return arrow::Compression::BZ2;
  if (suffix == ".zst") return arrow::Compression::ZSTD;
  return std::nullopt;
}

class DecompressedStream : public ByteStream {
 public:
  explicit DecompressedStream(const File& file) : source_(quote(file.name())), input_(file.open()) {
    if (const auto compression = compression_of(file.name())) {
      codec_ = check(arrow::util::Codec::Create(*compression), source_);
      input_ = check(arrow::io::CompressedInputStream::Make(codec_.get(), input_), source_);
    }
  }

  size_t read(std::span<char> out) override {
    return check(input_->Read(static_cast<int64_t>(out.size()), out.data()), source_);
  }

 private:
  std::string source_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> input_;
};

}  // namespace

File::File(std::string path) : name_(std::move(path)) {
  struct stat status {};
  if (stat(name_.c_str(), &status) != 0) fail_with_errno("read", name_);
  size_ = status.st_size;
  if (!S_ISREG(status.st_mode)) {
    const std::ifstream pipe(name_, std::ios::binary);
    std::ostringstream content;
    content << pipe.rdbuf();
    content_ = std::make_shared<std::string>(std::move(content).str());
    size_ = content_->size();
  }
}

std::string File::extension() const {
  std::filesystem::path path = name_;
  if (is_compressed()) path = path.stem();
  return lower_case(path.extension().string()).erase(0, 1);
}

bool File::is_compressed() const { return compression_of(name_).has_value(); }

bool File::starts_with(std::string_view magic) const {
  const auto head = check(open()->Read(static_cast<int64_t>(magic.size())), quote(name_));
  return std::string_view(*head) == magic;
}

std::shared_ptr<arrow::io::RandomAccessFile> File::open() const {
  if (content_) {
    return std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(*content_));
  }
  return check(arrow::io::ReadableFile::Open(name_), quote(name_));
}

std::unique_ptr<ByteStream> File::open_text(const std::string& encoding) const {
  auto stream = std::make_unique<DecompressedStream>(*this);
  if (encoding.empty()) return stream;
  return transcode(std::move(stream), encoding, quote(name_));
}

bool is_utf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

}  // namespace hedgerow
