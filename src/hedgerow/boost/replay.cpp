#include "hedgerow/boost/replay.h"

#include <algorithm>

namespace hedgerow {

void replay(const Model& model, const BitLayout& layout, Rows& rows, Context& context) {
  if (model.trees.empty()) return;
  std::vector<std::vector<kernels::Route>> routes;
  for (const Tree& tree : model.trees) {
    routes.emplace_back(tree.nodes.size());
    for (size_t n = 0; n < tree.nodes.size(); ++n) {
      const Node& node = tree.nodes[n];
      if (node.is_leaf()) continue;
      const auto set = model.features[node.feature].categorical ? tree.set_of(node)
                                                                : std::span<const uint32_t>();
      routes.back()[n] =
          kernels::make_route(layout.fields[node.feature], node.first, node.count, set);
    }
  }
  // Each run of rows goes through every tree while it is in cache.
  constexpr size_t run_rows = size_t{1} << 17;
  context.parallel_for(rows.shards(), [&](size_t s) {
    rows.visit(s, [&](const Shard& shard) {
      std::vector<std::pair<uint32_t, Range>> stack;
      for (size_t first = 0; first < shard.rows(); first += run_rows) {
        for (size_t t = 0; t < model.trees.size(); ++t) {
          context.check_interrupt();
          for (stack = {{0, {first, std::min(first + run_rows, shard.rows())}}}; !stack.empty();) {
            const auto [n, range] = stack.back();
            const Node& node = model.trees[t].nodes[n];
            stack.pop_back();
            if (node.is_leaf() || range.size() == 0) {
              rows.objective().add_to_scores(node.value, shard.states(range.begin), range.size());
              continue;
            }
            const size_t boundary = shard.partition(range, routes[t][n]);
            stack.insert(stack.end(), {{node.left + 1, {boundary, range.end}},
                                       {node.left, {range.begin, boundary}}});
          }
        }
      }
    });
  });
}

}  // namespace hedgerow
