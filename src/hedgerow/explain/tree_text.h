#pragma once

#include <cstdint>
#include <string>

#include "hedgerow/model/model.h"

namespace hedgerow {

// One tree, a line for each node, in terms of the columns' values and the levels' names.
std::string tree_text(const Model& model, int64_t index);

}  // namespace hedgerow
