// The encoder file, which docs/formats.md describes.
#pragma once

#include <string>
#include <string_view>

#include "hedgerow/formula/encoder.h"

namespace hedgerow {

std::string encoder_to_bytes(const Encoder& encoder);
Encoder encoder_from_bytes(std::string_view bytes, std::string_view source = "the data");

void save_encoder(const Encoder& encoder, const std::string& path);
Encoder load_encoder(const std::string& path);

}  // namespace hedgerow
