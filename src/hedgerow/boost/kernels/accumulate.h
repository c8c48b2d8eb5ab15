// The innermost loop of training: adding each row's pair to the bins that its word selects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hedgerow/boost/fixed_point.h"

namespace hedgerow::kernels {

// Narrow pairs, summed as they are.
using PackedSum = uint64_t;

inline Sum unpack(PackedSum sum) {
  return {static_cast<uint32_t>(sum), static_cast<int32_t>(sum >> 32)};
}

// A bit field of one word, and where its bins start.
struct Counter {
  uint64_t shift;
  uint64_t mask;
  size_t first_bin;
};

void accumulate(const uint64_t* words, std::span<const Pair> pairs,
                std::span<const Counter> counters, PackedSum* bins);
void accumulate(const uint64_t* words, std::span<const Pair> pairs,
                std::span<const Counter> counters, Sum* bins);

}  // namespace hedgerow::kernels
