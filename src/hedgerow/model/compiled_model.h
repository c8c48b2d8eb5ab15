#pragma once

#include <span>

#include "hedgerow/model/binner.h"
#include "hedgerow/model/ensemble.h"
#include "hedgerow/model/pruned_model.h"

namespace hedgerow {

// What every way of scoring shares. It never changes once it is made.
struct CompiledModel : PrunedModel {
  explicit CompiledModel(const Model& whole);
  CompiledModel(const CompiledModel&) = delete;

  // The bin that the trees see for a value of a numeric feature.
  uint32_t bin_of_number(size_t feature, double value) const;

  // Both take a row of outputs for each row. Scores start as the offset plus the intercept.
  void start_scores(std::span<const double> offsets, std::span<double> scores) const;
  void finish_scores(Link link, std::span<double> scores) const;

  size_t outputs;
  Binner binner;
  Ensemble ensemble;
  std::vector<uint32_t> zero_bins;  // by feature, for those that are numbers
};

}  // namespace hedgerow
