// The objectives whose gradients depend on more than one score.
#pragma once

#include "hedgerow/boost/losses/objective.h"

namespace hedgerow {

std::unique_ptr<Objective> make_softmax(const Model& model, const Examples& examples,
                                        Context& context);
std::unique_ptr<Objective> make_lambdarank(const Model& model, const Examples& examples,
                                           Context& context);
std::unique_ptr<Objective> make_custom(const CustomLoss& loss, const Examples& examples,
                                       Context& context);

}  // namespace hedgerow
