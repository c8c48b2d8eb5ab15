#include "hedgerow/io/codec.h"

#include <arrow/util/compression.h>

#include <filesystem>

#include "hedgerow/io/arrow/status.h"

namespace hedgerow {

namespace {

const uint8_t* start_of(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}
std::unique_ptr<arrow::util::Codec> lz4() {
  return check(arrow::util::Codec::Create(arrow::Compression::LZ4_FRAME), "LZ4");
}

}  // namespace

std::string compress(std::string_view bytes) {
  const auto codec = lz4();
  std::string out(codec->MaxCompressedLen(std::ssize(bytes), start_of(bytes)), '\0');
  out.resize(check(codec->Compress(std::ssize(bytes), start_of(bytes), std::ssize(out),
                                   reinterpret_cast<uint8_t*>(out.data())),
                   "LZ4"));
  out.shrink_to_fit();
  return out;
}

std::string decompress(std::string_view bytes, size_t plain_size) {
  std::string out(plain_size, '\0');
  check(lz4()->Decompress(std::ssize(bytes), start_of(bytes), std::ssize(out),
                          reinterpret_cast<uint8_t*>(out.data())),
        "LZ4");
  return out;
}

std::shared_ptr<arrow::util::Codec> codec_for(std::string_view name) {
  using arrow::util::Codec;
  const std::string suffix = lower_case(std::filesystem::path(name).extension().string());
  constexpr int gzip_level = 4;  // Arrow's default, 9, is several times slower for little gain
  if (suffix == ".gz") return check(Codec::Create(arrow::Compression::GZIP, gzip_level), name);
  if (suffix == ".bz2") return check(Codec::Create(arrow::Compression::BZ2), name);
  if (suffix == ".zst") return check(Codec::Create(arrow::Compression::ZSTD), name);
  return nullptr;
}

}  // namespace hedgerow
