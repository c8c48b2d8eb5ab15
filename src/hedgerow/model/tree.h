#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hedgerow {

// Also the record that the model file holds.
struct Node {
  uint32_t feature = 0;
  uint32_t left = 0;  // zero for a leaf; the right child is the next node
  // The bins that go left: for a number, first to first + count - 1; for a category, those that
  // the same range of the tree's `sets` lists.
  uint32_t first = 0;
  uint32_t count = 0;
  double value = 0;  // what the node adds to a score, were it a leaf
  float cover = 0;   // the sum of its rows' hessians
  float gain = 0;

  bool is_leaf() const { return left == 0; }
  bool operator==(const Node&) const = default;
};

// The root is first, and children come after their parents.
struct Tree {
  uint32_t output = 0;
  std::vector<Node> nodes;
  std::vector<uint32_t> sets;  // ascending within each node's range

  std::span<const uint32_t> set_of(const Node& node) const {
    return std::span(sets).subspan(node.first, node.count);
  }
  bool operator==(const Tree&) const = default;
};

}  // namespace hedgerow
