// Vectorised sorting, in ascending order.
#pragma once

#include <cstdint>
#include <span>

namespace hedgerow {

// Sorts by `high`, and then by `low`.
struct alignas(16) WideKey {
  uint64_t low;
  uint64_t high;
};

void sort_keys(std::span<uint64_t> keys);
void sort_keys(std::span<WideKey> keys);

}  // namespace hedgerow
