#include "hedgerow/boost/tuning.h"

#include "hedgerow/boost/boosting.h"

namespace hedgerow {

Model fit(Problem problem, const Parameters& parameters, const Job& job) {
  Parameters chosen = parameters;
  chosen.trees = parameters.trees.value_or(100);
  return boost(std::move(problem), chosen, job);
}

}  // namespace hedgerow
