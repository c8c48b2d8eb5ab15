#include "hedgerow/boost/grower.h"

#include <algorithm>
#include <cfloat>
#include <limits>
#include <utility>

namespace hedgerow {

Grower::Grower(Rows& rows, const Model& model, const BitLayout& layout,
               const Parameters& parameters, Context& context, Collective& collective)
    : parameters_(parameters),
      context_(context),
      opener_(rows, model, layout, parameters, context, collective),
      // A bud at a time would cost a round each across ranks, or a pass each from disk.
      subtree_rows_(collective.size() > 1 || rows.is_streamed()
                        ? 0
                        : static_cast<int64_t>(rows.size() / (2 * context.threads()))) {}

Tree Grower::grow() {
  Sapling sapling;
  opener_.plant(sapling, updates_);
  open_in_batches(sapling);
  return harvest(sapling.root());
}

void Grower::open_in_batches(Sapling& sapling) {
  for (;;) {
    auto [unopened, rejected, least_gain] = sapling.choose(parameters_.leaf_limit());
    for (Bud* bud : rejected) opener_.release(*bud);
    if (unopened.empty()) {
      likely_gain_ = least_gain > 0 ? 1.25 * least_gain : std::numeric_limits<double>::infinity();
      return;
    }
    drop_doubtful(unopened, least_gain > 0);

    // Small buds wait until there are enough of them to share out.
    std::vector<Bud*> large;
    std::ranges::copy_if(unopened, std::back_inserter(large),
                         [&](const Bud* bud) { return bud->rows > subtree_rows_; });
    if (large.empty()) {
      open_subtrees(sapling, std::move(unopened));
    } else {
      opener_.open(sapling, large);
    }
  }
}

// Doubtful buds wait, since the children of likelier ones may take their places. When only they
// are left, the bar comes down, in steps large enough that the rounds stay few.
void Grower::drop_doubtful(std::vector<Bud*>& buds, bool at_leaf_limit) {
  std::ranges::sort(buds, std::greater(), [](const Bud* bud) { return bud->split.gain; });
  if (buds.front()->split.gain < likely_gain_) {
    const size_t step = std::max<size_t>(buds.size() / 3, parameters_.leaf_limit() / 8);
    if (step >= buds.size() && !at_leaf_limit) return;
    likely_gain_ = buds[std::min(step, buds.size() - 1)]->split.gain;
  }
  std::erase_if(buds, [&](const Bud* bud) { return bud->split.gain < likely_gain_; });
}

// Depth first, so that rows stay in cache from one level to the next and few histograms are held.
void Grower::open_subtrees(Sapling& sapling, std::vector<Bud*> buds) {
  const int64_t leaves = parameters_.leaf_limit();
  const auto is_worth_opening = [&](const Bud& bud) {
    if (!bud.can_split() || leaves == INT64_MAX) return bud.can_split();
    return bud.split.gain >= likely_gain_ && sapling.size() < static_cast<size_t>(2 * leaves);
  };
  std::ranges::sort(buds, std::greater(), &Bud::rows);
  context_.parallel_for(buds.size(), [&](size_t b) {
    for (std::vector<Bud*> stack = {buds[b]}; !stack.empty();) {
      Bud* bud = stack.back();
      stack.pop_back();
      opener_.open(sapling, {&bud, 1});
      const bool left_first = bud->left->rows <= bud->right->rows;
      for (Bud* child :
           {left_first ? bud->right : bud->left, left_first ? bud->left : bud->right}) {
        if (is_worth_opening(*child)) stack.push_back(child);
      }
    }
  });
}

Tree Grower::harvest(Bud& root) {
  const Precision& precision = opener_.precision();
  const auto single = [](double value) {
    return static_cast<float>(std::min<double>(value, FLT_MAX));
  };
  Tree tree;
  std::vector<const Bud*> buds = {&root};
  for (size_t index = 0; index < buds.size(); ++index) {
    const Bud& bud = *buds[index];
    Node& node = tree.nodes.emplace_back();
    node.value = leaf_value(bud.total, precision, parameters_);
    node.cover = single(static_cast<double>(bud.total.hessian) * precision.hessian_unit());
    if (!bud.chosen) continue;
    const Split& split = bud.split;
    node.feature = split.feature;
    node.left = buds.size();
    node.first = split.set.empty() ? split.first : tree.sets.size();
    node.count = split.set.empty() ? split.count : split.set.size();
    node.gain = single(split.gain);
    tree.sets.insert(tree.sets.end(), split.set.begin(), split.set.end());
    buds.insert(buds.end(), {bud.left, bud.right});
  }

  // Left to right is the order of the leaves' rows in every shard.
  updates_.assign(root.ranges.size(), {});
  for (std::vector<uint32_t> stack = {0}; !stack.empty();) {
    const Node& node = tree.nodes[stack.back()];
    const Bud& bud = *buds[stack.back()];
    stack.pop_back();
    if (!node.is_leaf()) stack.insert(stack.end(), {node.left + 1, node.left});
    for (size_t s = 0; s < updates_.size() && node.is_leaf(); ++s)
      updates_[s].push_back({bud.ranges[s].end, node.value});
  }
  return tree;
}

}  // namespace hedgerow
