#pragma once

#include <string_view>

#include "hedgerow/boost/parameters.h"
#include "hedgerow/collective/collective.h"
#include "hedgerow/model/model.h"

namespace hedgerow {

// Sets the model's objective and classes from the label's values on all ranks. `raw` has the
// model's inputs and then its label's column.
void choose_objective(Model& model, const Table& raw, std::string_view source,
                      const Parameters& parameters, Context& context, Collective& collective);

}  // namespace hedgerow
