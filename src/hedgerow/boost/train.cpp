#include "hedgerow/boost/train.h"

#include "hedgerow/boost/tuning.h"

namespace hedgerow {

Model train(const Dataset& data, std::string_view formula, const Parameters& parameters,
            const TrainingSetup& setup) {
  return as_job(parameters, setup, [&](const Job& job) {
    return fit(pose_problem(data, formula, parameters, job), parameters, job);
  });
}

}  // namespace hedgerow
