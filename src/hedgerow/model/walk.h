// Follows paths down trees one node at a time, many paths at once and with no branch on the data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hedgerow::kernels {

// Rows are scored in blocks of this many, so that a bit for each fills a cache line.
inline constexpr size_t block_rows = 512;

// A place in a tree: the index of a fork, or that of a leaf with this bit added.
inline constexpr uint32_t leaf_mark = 1U << 31;

// A row goes left if its key is from `first` to `first + reach` and, for a set of levels, the bit
// at offset + key - first is 1. A number's key is as `read_keys` gives it, so that a single row is
// never binned. Any other feature's is its bin.
struct alignas(32) Fork {
  uint64_t first = 0;
  uint64_t reach = 0;
  uint32_t feature = 0;
  uint32_t offset = 0;  // zero for a range. The bit there is 1
  uint32_t right_and_left[2] = {};
};

struct Forks {
  const Fork* forks = nullptr;
  const uint64_t* bits = nullptr;  // null if every test is a range
};

// Each moves at most `block_rows` places on to their leaves.

// One row, whose keys are listed by feature, from a place in each of many trees.
void walk_trees(Forks forks, const int64_t* keys, std::span<uint32_t> places);

// Many rows, each from its own place. Row r has the keys at [feature * block_rows + r].
void walk_rows(Forks forks, const int64_t* keys, std::span<uint32_t> places);

}  // namespace hedgerow::kernels
