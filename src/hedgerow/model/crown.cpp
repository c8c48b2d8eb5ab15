#include "hedgerow/model/crown.h"

#include <algorithm>
#include <bit>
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

std::vector<Crown::Seat> seats_of(const Tree& tree, const std::vector<bool>& in_crown) {
  using Role = Crown::Role;
  std::vector<size_t> heights(tree.nodes.size());
  std::vector<size_t> sprigs(tree.nodes.size(), 1);
  for (size_t n = heights.size(); n-- > 0;) {
    const size_t left = tree.nodes[n].left;
    if (in_crown[n]) heights[n] = 1 + std::max(heights[left], heights[left + 1]);
    if (heights[n] > kernels::sprig_levels) sprigs[n] = sprigs[left] + sprigs[left + 1];
  }

  std::vector<Crown::Seat> seats(heights.size());
  seats[0] = {Role::exit, {0, sprigs[0]}};
  for (size_t n = 0; n < seats.size(); ++n) {
    if (!in_crown[n]) continue;
    Crown::Seat& seat = seats[n];
    const size_t left = tree.nodes[n].left;
    if (heights[n] > kernels::sprig_levels) {
      seat.role = Role::divide;
      seats[left] = {Role::exit, {seat.sprigs.begin, seat.sprigs.begin + sprigs[left]}};
      seats[left + 1] = {Role::exit, {seats[left].sprigs.end, seat.sprigs.end}};
    } else {
      seat.role = Role::sprig_test;
      seats[left] = {Role::exit, seat.sprigs, 2 * seat.test + 2};
      seats[left + 1] = {Role::exit, seat.sprigs, 2 * seat.test + 1};
    }
  }
  return seats;
}

}  // namespace

// From a leaf, a row goes right through the rest of the sprig.
size_t Crown::Seat::exit() const {
  const size_t path = test + 1;  // a 1, and then the turns
  const size_t levels_left = kernels::sprig_levels + 1 - std::bit_width(path);
  return sprigs.begin * kernels::sprig_exits + (path << levels_left) % kernels::sprig_exits;
}

size_t Crown::exits() const { return seats[0].sprigs.size() * kernels::sprig_exits; }

Crown::Crown(const Tree& tree, std::span<const double> costs) {
  std::vector<bool> has(tree.nodes.size());
  const std::vector<double> shares = shares_of(tree);
  const auto walk_cost = [&](size_t n) { return shares[n] * kernels::block_rows * cycles::step; };

  std::priority_queue<std::pair<double, size_t>> best;
  const auto offer = [&](size_t n) {
    if (!tree.nodes[n].is_leaf() && walk_cost(n) > costs[n])
      best.emplace(walk_cost(n) / costs[n], n);
  };
  offer(0);
  for (size_t exits = 1; exits < kernels::most_sprigs && !best.empty(); ++exits) {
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
  is_whole = has.size() < 2 * kernels::most_sprigs && whole_cycles <= block_cycles;
  if (is_whole) {
    block_cycles = whole_cycles;
    for (size_t n = 0; n < has.size(); ++n) has[n] = !tree.nodes[n].is_leaf();
  }
  seats = seats_of(tree, has);
}

}  // namespace hedgerow
