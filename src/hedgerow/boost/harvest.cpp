#include "hedgerow/boost/harvest.h"

#include <algorithm>
#include <cfloat>
#include <ranges>

#include "hedgerow/boost/quantiles.h"

namespace hedgerow {

Harvest::Harvest(const Bud& root, const Precision& precision, const Parameters& parameters)
    : precision_(precision), parameters_(parameters), buds_{&root} {
  const auto single = [](double value) {
    return static_cast<float>(std::min<double>(value, FLT_MAX));
  };
  for (size_t index = 0; index < buds_.size(); ++index) {
    const Bud& bud = *buds_[index];
    Node& node = tree_.nodes.emplace_back();
    node.value = newton_step(bud.total, precision, bud.limits, parameters);
    node.cover = single(static_cast<double>(bud.total.hessian) * precision.hessian_unit());
    if (!bud.chosen) continue;
    const Split& split = bud.split;
    node.feature = split.feature;
    node.left = buds_.size();
    node.first = split.set.empty() ? split.first : tree_.sets.size();
    node.count = split.set.empty() ? split.count : split.set.size();
    node.gain = single(split.gain);
    tree_.sets.insert(tree_.sets.end(), split.set.begin(), split.set.end());
    buds_.insert(buds_.end(), {bud.left, bud.right});
  }
}

void Harvest::take_quantiles(double quantile, Rows& rows, const Constraints& constraints,
                             Context& context, Collective& collective) {
  std::vector<Node>& nodes = tree_.nodes;
  std::vector<size_t> leaves;
  for (size_t n = 0; n < nodes.size(); ++n) {
    if (nodes[n].is_leaf()) leaves.push_back(n);
  }
  QuantileSearch search(leaves.size(), quantile, precision_.hessian_unit(), context, collective);
  do {
    rows.visit_all([&](size_t index, const Shard& shard) {
      const auto* residuals = reinterpret_cast<const double*>(shard.states(0));
      const float* weights = shard.weights();
      for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
        const QuantileSearch::Counter count = search.counter(leaf);
        const Range range = buds_[leaves[leaf]]->ranges[index];
        for (size_t row = range.begin; row < range.end; ++row)
          count(-residuals[row], weights == nullptr ? 0 : weights[row]);
      }
    });
  } while (search.advance());
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf)
    nodes[leaves[leaf]].value = search.result(leaf);

  for (Node& node : std::views::reverse(nodes)) {
    if (node.is_leaf()) continue;
    const double share = static_cast<double>(nodes[node.left].cover) / node.cover;
    node.value = share * nodes[node.left].value + (1 - share) * nodes[node.left + 1].value;
  }
  std::vector<Limits> limits(nodes.size());
  for (size_t n = 0; n < nodes.size(); ++n) {
    Node& node = nodes[n];
    node.value = std::clamp(node.value, limits[n].least_step, limits[n].greatest_step);
    if (node.is_leaf()) continue;
    std::ranges::move(constraints.divide(limits[n], node.feature,
                                         {nodes[node.left].value, nodes[node.left + 1].value}),
                      &limits[node.left]);
  }
}

Tree Harvest::finish(uint32_t output, double largest_step) {
  tree_.output = output;
  for (Node& node : tree_.nodes)
    node.value = parameters_.rate() * std::clamp(node.value, -largest_step, largest_step);
  return std::move(tree_);
}

}  // namespace hedgerow
