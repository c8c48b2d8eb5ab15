// The model file, which docs/formats.md describes.
#pragma once

#include <string>
#include <string_view>

#include "hedgerow/model/model.h"

namespace hedgerow {

std::string model_to_bytes(const Model& model);
Model model_from_bytes(std::string_view bytes, std::string_view source = "the data");

// An existing file is replaced only once the new one is whole.
void save_model(const Model& model, const std::string& path);
Model load_model(const std::string& path);

bool is_model_file(const std::string& path);

}  // namespace hedgerow
