#pragma once

#include <span>
#include <vector>

#include "hedgerow/boost/losses/objective.h"
#include "hedgerow/boost/rows/cut.h"
#include "hedgerow/boost/rows/rows.h"

namespace hedgerow {

// Adds a finished tree to the scores of rows that have not been through it.
class TreeWalker {
 public:
  TreeWalker(Tree tree, std::span<const Feature> features, const RowLayout& layout);

  // For rows that have come as far as `node`. It changes their order.
  void walk(uint32_t node, const Shard& shard, Range rows, Scores& scores) const;

  // Long enough to be worth the steps, and short enough to stay in cache.
  static constexpr size_t run_rows = size_t{1} << RowLayout::id_bits;

 private:
  Tree tree_;
  std::vector<Cut> cuts_;
};

// Adds the trees in order, with the very roundings that growing them had.
void add_trees(std::span<const Tree> trees, std::span<const Feature> features, Rows& rows,
               Scores& scores, Context& context);

}  // namespace hedgerow
