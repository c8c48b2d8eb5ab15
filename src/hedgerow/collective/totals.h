#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/collective/collective.h"

namespace hedgerow {

// The totals of `size` counts that each thread of each rank kept for itself. A thread that counted
// nothing may have none.
inline std::vector<int64_t> total_counts(std::span<const std::vector<int64_t>> by_thread,
                                         size_t size, Collective& collective) {
  std::vector<int64_t> totals(size);
  for (const std::vector<int64_t>& own : by_thread)
    std::ranges::transform(own, totals, totals.begin(), std::plus());
  collective.sum(totals);
  return totals;
}

}  // namespace hedgerow
