#pragma once

#include "hedgerow/boost/problem/problem.h"

namespace hedgerow {

// A trial only helps to choose the parameters of the real fit, so callbacks do not see it.
struct Stage {
  int trial = 0;  // from 1; zero for the real fit
};

// The one training loop: adds `trees` rounds, or fewer if it stops early, to the problem's model.
Model boost(Problem problem, const Parameters& parameters, const Job& job, Stage stage = {});

// The validation metric.
std::string choose_metric(const Model& model, const Parameters& parameters);

}  // namespace hedgerow
