// Sends a whole block of rows through the crown of a tree at once, as sets of one bit a row.
//
// The crown's last three levels are cut into sprigs, numbered from left to right. Each node above
// them stands at one boundary between two sprigs, and its subtree lies between two outer
// boundaries. The rows past its own are those past the upper one if they go left, and otherwise
// those past the lower one. So a node costs one selection of bits for the whole block. Bit k of the
// number of a row's sprig is the parity of the boundaries, among the multiples of 2^k, that it is
// past. Its three turns in the sprig are found in registers, and complete the number of its exit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hedgerow/model/walk.h"

namespace hedgerow::kernels {

inline constexpr size_t sprig_levels = 3;
inline constexpr size_t sprig_exits = size_t{1} << sprig_levels;
inline constexpr size_t most_sprigs = 2048;

struct alignas(64) RowSet {
  uint64_t words[block_rows / 64];
};

// Names one of an array of sets by its first word, which saves the kernels a shift.
class SetIndex {
 public:
  SetIndex() = default;
  explicit SetIndex(size_t index) : word_(index * (block_rows / 64)) {}

  uint64_t* in(RowSet* sets) const { return reinterpret_cast<uint64_t*>(sets) + word_; }

 private:
  uint32_t word_ = 0;
};

// The rows that go left are those in just one of two sets. By default there are none.
struct Test {
  SetIndex sets[2];
};

// Toggles the members of some sets in a running total, which is then stored. Two such totals
// differ by the rows of the levels between them, so a category's set of any size needs no branch.
struct Toggle {
  static constexpr size_t width = 4;

  SetIndex sets[width];
  SetIndex total;
};

// A node above the sprigs, and its boundaries.
struct Divide {
  Test test;
  SetIndex lower;
  SetIndex own;
  SetIndex upper;
};

// Test n leads to test 2n + 1 on the right, and 2n + 2 on the left. A left turn is a 1 in the exit.
struct Sprig {
  Test tests[sprig_exits - 1];
  SetIndex lower;
};

struct Sieve {
  std::span<const Toggle> toggles;
  std::span<const Divide> divides;  // parents first
  std::span<const Sprig> sprigs;    // apart from those that have no test
};

// Makes sets[b] the rows whose bin is b.
void sort_rows(std::span<const uint32_t> bins, std::span<RowSet> sets);

// Adds to each set the rows of those before it.
void accumulate_sets(std::span<RowSet> sets);

// `past` is room for most_sprigs + 1 sets, and `exits` for a whole block.
void find_exits(const Sieve& sieve, RowSet* sets, RowSet* past, size_t rows, uint16_t* exits);

}  // namespace hedgerow::kernels
