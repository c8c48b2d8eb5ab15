#include "hedgerow/model/crown.h"

#include <queue>
#include <utility>

#include "hedgerow/model/sieve.h"

namespace hedgerow {
namespace {

// The share of the rows that reach each node, going by training's hessians where they are known.
std::vector<double> shares_of(const Tree& tree) {
  std::vector<double> shares(tree.nodes.size(), 1);
  for (size_t n = 0; n < tree.nodes.size(); ++n) {
    const Node& node = tree.nodes[n];
    if (node.is_leaf()) continue;
    const double left = tree.nodes[node.left].cover;
    const double ratio = left / (left + tree.nodes[node.left + 1].cover);
    shares[node.left] = shares[n] * (ratio > 0 && ratio < 1 ? ratio : 0.5);
    shares[node.left + 1] = shares[n] - shares[node.left];
  }
  return shares;
}

}  // namespace

Crown::Crown(const Tree& tree, std::span<const double> costs) : has(tree.nodes.size()) {
  const std::vector<double> shares = shares_of(tree);
  const auto walk_cost = [&](size_t n) { return shares[n] * kernels::block_rows * cycles::step; };

  std::priority_queue<std::pair<double, size_t>> best;
  const auto offer = [&](size_t n) {
    if (!tree.nodes[n].is_leaf() && walk_cost(n) > costs[n])
      best.emplace(walk_cost(n) / costs[n], n);
  };
  offer(0);
  for (size_t exits = 1; exits < kernels::most_exits && !best.empty(); ++exits) {
    const size_t n = best.top().second;
    best.pop();
    has[n] = true;
    offer(tree.nodes[n].left);
    offer(tree.nodes[n].left + 1);
  }

  // A sieve for the whole tree spares every row the hand-over, which may pay for its rare nodes.
  double whole_cycles = 0;
  block_cycles = kernels::block_rows * cycles::hand_over;
  for (size_t n = 0; n < has.size(); ++n) {
    if (tree.nodes[n].is_leaf()) continue;
    whole_cycles += costs[n];
    block_cycles += has[n] ? costs[n] : walk_cost(n);
    row_cycles += shares[n] * cycles::step;
  }
  is_whole = has.size() < 2 * kernels::most_exits && whole_cycles <= block_cycles;
  if (!is_whole) return;
  block_cycles = whole_cycles;
  for (size_t n = 0; n < has.size(); ++n) has[n] = !tree.nodes[n].is_leaf();
}

}  // namespace hedgerow
