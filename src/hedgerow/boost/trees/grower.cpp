#include "hedgerow/boost/trees/grower.h"

#include <algorithm>

#include "hedgerow/boost/trees/harvest.h"

namespace hedgerow {

Grower::Grower(Rows& rows, Objective& objective, const Model& model, Constraints constraints,
               const Parameters& parameters, Context& context, Collective& collective)
    : rows_(rows),
      objective_(objective),
      model_(model),
      parameters_(parameters),
      context_(context),
      collective_(collective),
      constraints_(std::move(constraints)),
      opener_(rows, objective, model, constraints_, parameters, context, collective),
      habits_(model.outputs(),
              {{.counts_rows = objective.traits.has_unit_hessians && !rows.is_weighted(),
                .spread = objective.traits.spread},
               {parameters.leaf_limit(), are_passes_dear()}}),
      stops_(rows.shards()) {
  if (parameters.row_sample < 1) sampler_.emplace(rows, objective, parameters, context, collective);
}

Tree Grower::grow() {
  const auto output = static_cast<uint32_t>(model_.trees.size() % model_.outputs());
  Habits& habits = habits_[output];
  Sapling sapling;
  plant(sapling.add_bud(), output, habits);
  open_in_batches(sapling, habits.forecast);

  Harvest harvest(sapling.root(), habits.precision, parameters_);
  if (objective_.traits.leaf_quantile)
    harvest.take_quantiles(objective_.traits, rows_, constraints_, context_, collective_);
  Tree tree = harvest.finish(output, objective_.traits.largest_step);
  note_stops(tree, harvest.buds());
  last_tree_.emplace(tree, model_.features, rows_.layout());
  return tree;
}

// Adds the last tree to a shard's scores, and calls then(rows) on each piece while it is in cache.
template <class Then>
void Grower::catch_up(size_t index, const Shard& shard, Then then) {
  if (!last_tree_) then(Range{0, shard.rows()});
  for (const Stop& stop : stops_[index]) {
    const size_t step =
        stop.node == 0 && sampler_ ? TreeWalker::run_rows : 2 * HistogramBuilder::chunk_rows;
    for (size_t first = stop.rows.begin; first < stop.rows.end; first += step) {
      const Range piece{first, std::min(first + step, stop.rows.end)};
      last_tree_->walk(stop.node, shard, piece, objective_);
      then(piece);
    }
  }
}

void Grower::plant(Bud& root, uint32_t output, Habits& habits) {
  root.limits = constraints_.begin_tree(model_.trees.size());
  for (size_t s = 0; s < rows_.shards(); ++s) root.ranges.push_back({0, rows_.rows_in(s)});

  // Where nothing needs all the scores first, one pass both updates them and counts the root.
  const bool updates_first = sampler_ || (objective_.traits.rests && output == 0);
  if (updates_first)
    rows_.visit_all(
        [&](size_t index, const Shard& shard) { catch_up(index, shard, [](Range /*rows*/) {}); });
  objective_.prepare(output);
  if (sampler_) root.ranges = sampler_->draw(model_.trees.size());

  const auto ready = [&](size_t index, const Shard& shard, HistogramBuilder& builder) {
    const auto count = [&](Range rows) {
      objective_.load(shard, rows);
      builder.add(shard, rows);
    };
    if (updates_first) {
      count(root.ranges[index]);
    } else {
      catch_up(index, shard, count);
    }
  };
  habits.precision = opener_.plant(root, ready, habits.precision);
}

void Grower::open_in_batches(Sapling& sapling, Forecast& forecast) {
  // A bud with no more rows than this is one thread's to finish.
  const int64_t subtree_rows =
      are_passes_dear() ? 0 : sapling.root().rows / static_cast<int64_t>(2 * context_.threads());
  for (;;) {
    Sapling::Choice choice = sapling.choose(parameters_.leaf_limit());
    for (Bud* bud : choice.rejected) opener_.release(*bud);
    if (choice.unopened.empty()) {
      forecast.learn(choice);
      return;
    }
    const size_t least = choice.unopened.front()->rows > subtree_rows ? 1 : context_.threads();
    std::vector<Bud*> buds = forecast.worth_opening(std::move(choice), least);
    // Small buds wait until there are enough of them to share out.
    std::vector<Bud*> large;
    std::ranges::copy_if(buds, std::back_inserter(large),
                         [&](const Bud* bud) { return bud->rows > subtree_rows; });
    if (large.empty() && buds.size() > 1) {
      open_subtrees(sapling, std::move(buds), forecast);
    } else {
      opener_.open(sapling, large.empty() ? buds : large);
    }
  }
}

// Depth first, so that rows stay in cache from one level to the next and few histograms are held.
void Grower::open_subtrees(Sapling& sapling, std::vector<Bud*> buds, const Forecast& forecast) {
  const int64_t leaves = parameters_.leaf_limit();
  const auto is_worth_opening = [&](const Bud& bud) {
    if (!bud.can_split() || leaves == INT64_MAX) return bud.can_split();
    return forecast.is_likely(bud) && sapling.size() < static_cast<size_t>(2 * leaves);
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

// Left to right is the order of the nodes' rows in every shard. Those outside the sample follow.
void Grower::note_stops(const Tree& tree, std::span<const Bud* const> buds) {
  for (std::vector<Stop>& stops : stops_) stops.clear();
  for (std::vector<uint32_t> stack = {0}; !stack.empty();) {
    const uint32_t n = stack.back();
    const Node& node = tree.nodes[n];
    stack.pop_back();
    if (!node.is_leaf() && !buds[node.left]->ranges.empty()) {
      stack.insert(stack.end(), {node.left + 1, node.left});
      continue;
    }
    for (size_t s = 0; s < stops_.size(); ++s) stops_[s].push_back({buds[n]->ranges[s], n});
  }
  for (size_t s = 0; s < stops_.size(); ++s)
    stops_[s].push_back({{buds[0]->ranges[s].end, rows_.rows_in(s)}, 0});
}

}  // namespace hedgerow
