#pragma once

#include "hedgerow/boost/rows.h"
#include "hedgerow/model/model.h"

namespace hedgerow {

// Adds the model's trees to the rows' scores, with the very roundings that growing them had.
void replay(const Model& model, const BitLayout& layout, Rows& rows, Context& context);

}  // namespace hedgerow
