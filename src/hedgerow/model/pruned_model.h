#pragma once

#include <cstdint>
#include <vector>

#include "hedgerow/model/model.h"

namespace hedgerow {

// A model that predicts the same as another from as little as it can. It has only the inputs and
// features that the trees depend on, and bins that no split tells apart are one.
struct PrunedModel {
  explicit PrunedModel(const Model& whole);

  Model model;
  std::vector<size_t> input_positions;  // among those of the whole model

  // By feature, the number of bins that the trees see. Zero for a mere source of statistics.
  std::vector<uint32_t> bins;
  // By feature. A category keeps its levels, so this turns each of its bins into the trees' own.
  std::vector<std::vector<uint32_t>> category_bins;
};

}  // namespace hedgerow
