#pragma once

#include <cmath>
#include <span>

#include "hedgerow/model/binner.h"
#include "hedgerow/model/edge_search.h"
#include "hedgerow/model/ensemble.h"
#include "hedgerow/model/pruned_model.h"

namespace hedgerow {

// As `read_keys` gives it.
inline int64_t key_of_number(double value, Domain domain) {
  if (domain == Domain::real) return real_key(value);
  auto key = static_cast<int64_t>(std::abs(value) < 0x1p63 ? value : 0);
  if (static_cast<double>(key) != value) read_keys(Column::view(&value, 1), domain, 0, {&key, 1});
  return key;
}

// What every way of scoring shares. It never changes once it is made.
struct CompiledModel : PrunedModel {
  explicit CompiledModel(const Model& whole);
  CompiledModel(const CompiledModel&) = delete;

  // For a feature that is a number.
  uint32_t bin_of_number(size_t feature, double value) const;

  // Both take a row of outputs for each row. Scores start as the offset plus the intercept.
  void start_scores(std::span<const double> offsets, std::span<double> scores) const;
  void finish_scores(Link link, std::span<double> scores) const;

  size_t outputs;
  Binner binner;
  Ensemble ensemble;
  // By plain feature, for those that are numbers.
  std::vector<uint32_t> zero_bins;
  std::vector<EdgeSearch> searches;
};

}  // namespace hedgerow
