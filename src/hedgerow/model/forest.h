#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/model/bit_layout.h"
#include "hedgerow/model/descend.h"
#include "hedgerow/model/tree.h"

namespace hedgerow {

// Trees rearranged for scoring packed rows.
class Forest {
 public:
  Forest(std::span<const Tree> trees, std::span<const Feature> features, const BitLayout& layout);

  // Adds each tree's leaf to the score of each row, tree by tree.
  void add_scores(PackedView rows, std::span<double> scores) const;

 private:
  std::vector<size_t> roots_;
  std::vector<kernels::Step> steps_;
  std::vector<double> values_;
  std::vector<uint64_t> bits_;
};

}  // namespace hedgerow
