#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "hedgerow/core/buffer.h"

namespace hedgerow::csv {

// The ascending positions in `text` of any of `wanted`, written to `scratch`.
std::span<const uint32_t> find_bytes(std::string_view text, std::array<char, 4> wanted,
                                     Buffer<uint32_t>& scratch);

}  // namespace hedgerow::csv
