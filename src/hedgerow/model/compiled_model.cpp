#include "hedgerow/model/compiled_model.h"

#include <cmath>

namespace hedgerow {

CompiledModel::CompiledModel(const Model& whole)
    : PrunedModel(whole), outputs(model.outputs()), binner(model.features), ensemble(*this) {
  model.trees = std::vector<Tree>();  // the ensemble has them now
  for (const Feature& feature : model.plain_features()) {
    searches.emplace_back(feature);
    zero_bins.push_back(feature.categorical ? missing_bin : bin_of_number(zero_bins.size(), 0));
  }
}

uint32_t CompiledModel::bin_of_number(size_t feature, double value) const {
  int64_t key = 0;
  if (model.features[feature].domain == Domain::real) {
    key = real_key(value);
  } else if (std::abs(value) < 0x1p63 &&
             static_cast<double>(static_cast<int64_t>(value)) == value) {
    key = static_cast<int64_t>(value);
  } else {
    read_keys(Column::view(&value, 1), Domain::integer, 0, {&key, 1});
  }
  return binner.bin_of_key(feature, key);
}

void CompiledModel::start_scores(std::span<const double> offsets, std::span<double> scores) const {
  for (size_t output = 0; output < outputs; ++output) {
    const double intercept = model.intercepts[output];
    for (size_t row = 0; row < offsets.size(); ++row)
      scores[row * outputs + output] = offsets[row] + intercept;
  }
}

void CompiledModel::finish_scores(Link link, std::span<double> scores) const {
  if (link == Link::identity) return;
  for (size_t first = 0; first < scores.size(); first += outputs)
    apply_link(link, scores.subspan(first, outputs));
}

}  // namespace hedgerow
