#pragma once

#include <exception>

#include "hedgerow/boost/train.h"

namespace hedgerow {

// What every fit within one call into the library has in common.
struct Job {
  const TrainingSetup& setup;
  Context& context;
  Collective& collective;
};

// Returns work(job). If that fails, the other ranks are told why.
template <class Work>
auto as_job(const Parameters& parameters, const TrainingSetup& setup, Work work) {
  try {
    parameters.check();
    Context context(parameters.threads, setup.observer, parameters.memory);
    return work(Job{setup, context, *setup.collective});
  } catch (const std::exception& error) {
    setup.collective->abort(error.what());
    throw;
  }
}

}  // namespace hedgerow
