#pragma once

#include <memory>
#include <string_view>

namespace arrow::util {
class Codec;
}

namespace hedgerow {

// The codec for a name that ends in .gz, .bz2 or .zst; otherwise null.
std::shared_ptr<arrow::util::Codec> codec_for(std::string_view name);

}  // namespace hedgerow
