#include "hedgerow/io/codec.h"

#include <arrow/util/compression.h>

#include <filesystem>

#include "hedgerow/io/arrow/status.h"

namespace hedgerow {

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
