#pragma once

#include <span>
#include <vector>

#include "hedgerow/core/range.h"
#include "hedgerow/model/tree.h"

namespace hedgerow {

// Rough cycles, which only choose between ways that give the same result.
namespace cycles {
inline constexpr double step = 3;       // one row past one node
inline constexpr double test = 3;       // a block of rows past one node
inline constexpr double toggle = 3;     // four more levels in that node's set
inline constexpr double hand_over = 3;  // one row from a sieve to a walk
}  // namespace cycles

// The nodes at the top of a tree that enough rows reach for a sieve to beat a walk, and where each
// stands in that sieve.
struct Crown {
  enum class Role : uint8_t { divide, sprig_test, exit, below };

  struct Seat {
    Role role = Role::below;
    Range sprigs;     // those that a divide leads to, or else the node's own
    size_t test = 0;  // its position in that sprig

    size_t exit() const;
  };

  // `costs` has the cycles that each node would add to the sieve.
  Crown(const Tree& tree, std::span<const double> costs);

  size_t exits() const;

  std::vector<Seat> seats;  // by node
  bool is_whole = false;    // so its exits are the leaves
  double block_cycles = 0;  // for a block, walks below the crown included
  double row_cycles = 0;    // for a row that walks from the root
};

}  // namespace hedgerow
