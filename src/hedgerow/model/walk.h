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

// A row goes left if bin - first < count and, in a set, the bit at offset + bin - first is 1.
// Ranges point into a shared run of ones, so that both kinds can be tested alike.
struct Fork {
  uint32_t feature = 0;
  uint32_t first = 0;
  uint32_t count = 0;
  uint32_t offset = 0;
  uint32_t right_and_left[2] = {};
};

struct Forks {
  const Fork* forks = nullptr;
  const uint64_t* bits = nullptr;  // null if every test is a range
};

// Each moves at most `block_rows` places on to their leaves.

// One row, whose bins are listed by feature, from a place in each of many trees.
void walk_trees(Forks forks, const uint32_t* bins, std::span<uint32_t> places);

// Many rows, each from its own place. Row r has the bins at [feature * block_rows + r].
void walk_rows(Forks forks, const uint32_t* bins, std::span<uint32_t> places);

}  // namespace hedgerow::kernels
