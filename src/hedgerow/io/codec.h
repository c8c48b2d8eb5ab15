#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace arrow::util {
class Codec;
}

namespace hedgerow {

// The codec for a name that ends in .gz, .bz2 or .zst; otherwise null.
std::shared_ptr<arrow::util::Codec> codec_for(std::string_view name);

// LZ4, for data that stays in the process.
std::string compress(std::string_view bytes);
std::string decompress(std::string_view bytes, size_t plain_size);

}  // namespace hedgerow
