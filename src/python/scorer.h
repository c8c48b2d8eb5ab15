#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "hedgerow/model/predictor.h"
#include "python/call.h"

namespace hedgerow::python {

// A model, and the predictor that is built for it on first use.
class Scorer {
 public:
  explicit Scorer(Model model) : model_(std::move(model)) {}

  const Model& model() const { return model_; }

  template <class Job>
  auto run(int64_t threads, Job job) {
    return run_job(threads, [&](Context& context) {
      std::call_once(built_, [&] { predictor_ = std::make_unique<Predictor>(model_); });

      return job(*predictor_, context);
    });
  }

 private:
  Model model_;
  std::once_flag built_;
  std::unique_ptr<Predictor> predictor_;
};

}  // namespace hedgerow::python
