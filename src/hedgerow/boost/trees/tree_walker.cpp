#include "hedgerow/boost/trees/tree_walker.h"

#include <algorithm>

#include "hedgerow/boost/rows/partition.h"

namespace hedgerow {

TreeWalker::TreeWalker(Tree tree, std::span<const Feature> features, const RowLayout& layout)
    : tree_(std::move(tree)), cuts_(tree_.nodes.size()) {
  for (size_t n = 0; n < cuts_.size(); ++n) {
    const Node& node = tree_.nodes[n];
    if (node.is_leaf()) continue;
    cuts_[n] =
        Cut(layout, node.feature, node.first, node.count,
            features[node.feature].categorical ? tree_.set_of(node) : std::span<const uint32_t>());
  }
}

// The smaller side is the one that recurses, so even a very deep tree needs little stack.
void TreeWalker::walk(uint32_t node, const Shard& shard, Range rows, Scores& scores) const {
  while (rows.size() > 0 && !tree_.nodes[node].is_leaf()) {
    const size_t boundary = Partition(shard, rows, cuts_[node]).finish();
    const Range sides[] = {{rows.begin, boundary}, {boundary, rows.end}};
    const uint32_t larger = sides[0].size() < sides[1].size() ? 1 : 0;
    const uint32_t left = tree_.nodes[node].left;
    walk(left + 1 - larger, shard, sides[1 - larger], scores);
    node = left + larger;
    rows = sides[larger];
  }
  if (rows.size() > 0) scores.add(tree_.output, tree_.nodes[node].value, shard, rows);
}

void add_trees(std::span<const Tree> trees, std::span<const Feature> features, Rows& rows,
               Scores& scores, Context& context) {
  if (trees.empty()) return;
  std::vector<TreeWalker> walkers;
  for (const Tree& tree : trees) walkers.emplace_back(tree, features, rows.layout());
  rows.visit_all([&](size_t /*index*/, const Shard& shard) {
    for (size_t first = 0; first < shard.rows(); first += TreeWalker::run_rows) {
      for (const TreeWalker& walker : walkers) {
        context.check_interrupt();
        walker.walk(0, shard, {first, std::min(first + TreeWalker::run_rows, shard.rows())},
                    scores);
      }
    }
  });
}

}  // namespace hedgerow
