#pragma once

#include "hedgerow/boost/problem/problem.h"

namespace hedgerow {

// Fits the problem's model. Without `trees`, trials on a holdout first choose the parameters that
// are unset.
Model fit(Problem problem, Parameters parameters, const Job& job);

}  // namespace hedgerow
