#pragma once

#include "hedgerow/boost/problem/problem.h"

namespace hedgerow {

// Multiplies the weights of training and validation rows by those of their classes.
void weigh_classes(Problem& problem, const Parameters& parameters, const Job& job);

}  // namespace hedgerow
