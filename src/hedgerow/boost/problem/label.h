#pragma once

#include <string_view>

#include "hedgerow/boost/job.h"

namespace hedgerow {

// Sets the model's objective and classes from the label's values on all ranks. `raw` has the
// model's inputs and then its label's column.
void choose_objective(Model& model, const Table& raw, std::string_view source,
                      const Parameters& parameters, const Job& job);

// The number in the loss, unless it is left at its default. Fails on one for another objective.
std::optional<double> given_loss_parameter(std::string_view objective,
                                           const Parameters& parameters);

// The index of the class that `parameter` names, as a user would type it.
size_t find_class(const Label& label, std::string name, std::string_view parameter);

}  // namespace hedgerow
