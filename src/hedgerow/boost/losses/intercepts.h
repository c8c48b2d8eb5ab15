// The best constant model, and other summaries of the labels. All are exact, over all ranks.
#pragma once

#include <vector>

#include "hedgerow/collective/collective.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

// One for each output. It is not finite if the labels are all of one class, or all zero where
// the link is the logarithm.
std::vector<double> fit_intercepts(const Model& model, const Examples& examples, Context& context,
                                   Collective& collective);

// The total weight of the rows with each label, from 0 up.
std::vector<double> weights_by_class(const Examples& examples, size_t classes, Context& context,
                                     Collective& collective);

// At most 1. It is less where the weights, or under the log link the positive labels, are small,
// and penalties meant for rows of weight one would swamp them.
double hessian_scale(const Model& model, const Examples& examples, bool weighted, Context& context,
                     Collective& collective);

// A threshold for Huber's loss that would be 1.35 standard deviations of normal labels.
double usual_huber_delta(const Examples& examples, Context& context, Collective& collective);

}  // namespace hedgerow
