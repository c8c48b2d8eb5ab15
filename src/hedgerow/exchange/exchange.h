// Models to and from the formats of other libraries. docs/exchange.md says what each can hold.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/model/model.h"

namespace hedgerow {

const std::vector<std::string>& export_formats();

// Fails if the format cannot express the model. What it can only approximate is told in a message.
std::string export_bytes(const Model& model, std::string_view format, const Context& context);

// An existing file is replaced only once the new one is whole.
void export_model(const Model& model, std::string_view format, const std::string& path,
                  const Context& context);

// Reads XGBoost's JSON or UBJSON, or LightGBM's text. None of them names the `label`'s column.
Model import_bytes(std::string_view bytes, std::string_view source, const std::string& label,
                   const Context& context);
Model import_model(const std::string& location, const std::string& label, const Context& context);

}  // namespace hedgerow
