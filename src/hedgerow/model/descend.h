#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hedgerow/model/bit_layout.h"

namespace hedgerow::kernels {

// Ranges and sets are both tested as the bit at offset + min(bin - first, limit), which is 1 to go
// left. Ranges share one run of ones. A leaf has the limit zero.
struct Step {
  uint32_t word = 0;
  uint32_t shift = 0;
  uint32_t mask = 0;
  uint32_t first = 0;
  uint32_t limit = 0;
  uint32_t right = 0;
  uint64_t offset = 0;
};

struct FlatTree {
  const Step* steps;
  const double* values;
  const uint64_t* bits;
};

inline constexpr size_t most_descending = 512;

// Adds each row's leaf to its score, with no branch on the data.
void descend(const FlatTree& tree, PackedView rows, std::span<double> scores);

}  // namespace hedgerow::kernels
