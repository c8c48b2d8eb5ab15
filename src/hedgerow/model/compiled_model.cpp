#include "hedgerow/model/compiled_model.h"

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
  return binner.bin_of_key(feature, key_of_number(value, model.features[feature].domain));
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
