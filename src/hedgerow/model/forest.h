#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/model/bit_layout.h"
#include "hedgerow/model/tree.h"

namespace hedgerow {

// Trees rearranged for scoring packed rows with no branch on the data.
class Forest {
 public:
  Forest(std::span<const Tree> trees, std::span<const Feature> features, const BitLayout& layout);

  // Adds each tree's leaf to the score of each row, tree by tree.
  void add_scores(PackedView rows, std::span<double> scores) const;

 private:
  // Ranges and sets are both tested as bits_[offset + min(bin - first, limit)], which is 1 to go
  // left. Ranges share one run of ones. A leaf reads a zero and leads to itself.
  struct Step {
    uint32_t word = 0;
    uint32_t shift = 0;
    uint32_t mask = 0;
    uint32_t first = 0;
    uint32_t limit = 0;
    uint32_t right = 0;
    uint64_t offset = 0;
  };

  template <size_t Width>
  void descend(size_t root, PackedView rows, double* scores) const;

  std::vector<size_t> roots_;
  std::vector<Step> steps_;
  std::vector<double> values_;
  std::vector<uint64_t> bits_;
};

}  // namespace hedgerow
