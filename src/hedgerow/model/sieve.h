// Sends a whole block of rows through the top of a tree at once, as sets of one bit a row.
//
// The places where rows leave that top, its exits, are numbered from left to right. Each node
// stands at one boundary between two exits, and its subtree lies between two outer boundaries.
// The rows past its own are those past the upper one if they pass its test, and otherwise those
// past the lower one. So a node costs one selection of bits for the whole block. Bit k of a row's
// exit is then the parity of the boundaries, among the multiples of 2^k, that it is past.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hedgerow/model/walk.h"

namespace hedgerow::kernels {

inline constexpr size_t most_exits = 1024;

struct alignas(64) RowSet {
  uint64_t words[block_rows / 64];
};

// A node. The rows that go left are those in just one of two sets.
struct Divide {
  uint32_t sets[2] = {};
  uint16_t lower = 0;
  uint16_t own = 0;
  uint16_t upper = 0;
};

// Toggles the members of some sets in a running total, which is then stored. Two such totals
// differ by the rows of the levels between them, so sets of any size need no branch.
struct Toggle {
  static constexpr size_t width = 4;

  uint32_t sets[width] = {};
  uint32_t total = 0;
};

struct Sieve {
  std::span<const Toggle> toggles;
  std::span<const Divide> divides;  // parents first
};

// Makes sets[b] the rows whose bin is b.
void sort_rows(std::span<const uint32_t> bins, std::span<RowSet> sets);

// Adds to each set the rows of those before it.
void accumulate_sets(std::span<RowSet> sets);

// `past` is room for most_exits + 1 sets, and `exits` for a whole block.
void find_exits(const Sieve& sieve, RowSet* sets, RowSet* past, size_t rows, uint16_t* exits);

}  // namespace hedgerow::kernels
