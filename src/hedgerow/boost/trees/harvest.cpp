#include "hedgerow/boost/trees/harvest.h"

#include <algorithm>
#include <cfloat>
#include <ranges>

#include "hedgerow/boost/losses/quantiles.h"
#include "hedgerow/collective/totals.h"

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
    if (!bud.chosen) {
      leaves_.push_back(index);
      continue;
    }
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

// Calls begin_leaf(leaf)(error, weight) for each row, in parallel.
template <class BeginLeaf>
void Harvest::for_each_error(Rows& rows, BeginLeaf begin_leaf) const {
  rows.visit_all([&](size_t index, const Shard& shard) {
    const auto* residuals = reinterpret_cast<const double*>(shard.states(0));
    const float* weights = shard.weights();
    for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      const auto visit = begin_leaf(leaf);
      const Range range = buds_[leaves_[leaf]]->ranges[index];
      for (size_t row = range.begin; row < range.end; ++row)
        visit(-residuals[row], weights == nullptr ? 1 : weights[row]);
    }
  });
}

void Harvest::take_quantiles(const Objective::Traits& traits, Rows& rows,
                             const Constraints& constraints, Context& context,
                             Collective& collective) {
  QuantileSearch search(leaves_.size(), *traits.leaf_quantile, precision_.hessian_unit(), context,
                        collective);
  do {
    for_each_error(rows, [&](size_t leaf) { return search.counter(leaf); });
  } while (search.advance());
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf)
    tree_.nodes[leaves_[leaf]].value = search.result(leaf);
  if (traits.leaf_reach > 0) add_bounded_means(traits.leaf_reach, rows, context, collective);
  keep_monotone(constraints);
}

void Harvest::add_bounded_means(double reach, Rows& rows, Context& context,
                                Collective& collective) {
  const double unit = std::ldexp(reach, precision_.hessian_exponent - precision_.bits);
  std::vector by_thread(context.threads(), std::vector<int64_t>(leaves_.size()));
  for_each_error(rows, [&](size_t leaf) {
    return [=, sum = &by_thread[context.worker()][leaf], centre = tree_.nodes[leaves_[leaf]].value](
               double error, double weight) {
      *sum += static_cast<int64_t>(weight * std::clamp(error - centre, -reach, reach) / unit);
    };
  });
  const std::vector<int64_t> sums = total_counts(by_thread, leaves_.size(), collective);
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    Node& node = tree_.nodes[leaves_[leaf]];
    if (node.cover > 0) node.value += static_cast<double>(sums[leaf]) * unit / node.cover;
  }
}

// Each inner node takes the mean of its leaves, and then bounds its children as in growing.
void Harvest::keep_monotone(const Constraints& constraints) {
  std::vector<Node>& nodes = tree_.nodes;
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
