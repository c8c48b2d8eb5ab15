#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "hedgerow/model/predictor.h"
#include "python/call.h"

namespace hedgerow::python {

// A model, and the predictor that is built for it on first use.
class Scorer {
 public:
  explicit Scorer(Model model) : model_(std::move(model)) {}

  const Model& model() const { return model_; }

  const Predictor& predictor() {
    std::call_once(built_, [&] { predictor_ = std::make_unique<Predictor>(model_); });
    return *predictor_;
  }

  template <class Job>
  auto run(int64_t threads, Job job) {
    return run_job(threads, [&](Context& context) { return job(predictor(), context); });
  }

  // As keys for a dict. It needs the interpreter lock.
  std::span<const nb::str> input_names() {
    for (size_t i = input_names_.size(); i < model_.inputs.size(); ++i)
      input_names_.emplace_back(model_.inputs[i].name.data(), model_.inputs[i].name.size());
    return input_names_;
  }

 private:
  Model model_;
  std::once_flag built_;
  std::unique_ptr<Predictor> predictor_;
  std::vector<nb::str> input_names_;
};

}  // namespace hedgerow::python
