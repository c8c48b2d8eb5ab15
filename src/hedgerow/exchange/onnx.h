#pragma once

#include <string>

#include "hedgerow/model/model.h"

namespace hedgerow::exchange {

// A graph from the model's raw columns, each an input of its own, to its predictions.
std::string write_onnx(const Model& model);

}  // namespace hedgerow::exchange
