#include "hedgerow/model/ensemble.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

using kernels::leaf_mark;
using kernels::SetIndex;
using kernels::Toggle;

void require_room(size_t count, size_t limit) {
  if (count >= limit) fail(ErrorKind::memory, "the model is too large to be scored");
}

}  // namespace

Ensemble::Ensemble(const PrunedModel& pruned) : outputs_(pruned.model.outputs()) {
  const Model& model = pruned.model;
  for (size_t f = 0; f < model.features.size(); ++f) add_feature(model.features[f], pruned.bins[f]);
  set_count_ = highest_keys_.size();
  block_cycles_ = cycles::test * static_cast<double>(set_count_);

  std::vector<const Tree*> by_output;
  size_t nodes = 0;
  for (const Tree& tree : model.trees) nodes += by_output.emplace_back(&tree)->nodes.size();
  forks_ = Buffer<kernels::Fork>(nodes / 2);
  std::ranges::stable_sort(by_output, {}, &Tree::output);
  for (const Tree* tree : by_output) {
    Range& output = outputs_[tree->output];
    output = {trees_.size() - output.size(), trees_.size() + 1};
    add_tree(*tree);
  }
  require_room(set_count_ * std::size(kernels::RowSet().words), UINT32_MAX);
}

void Ensemble::add_feature(const Feature& feature, size_t bins) {
  const size_t first = highest_keys_.size();
  features_.push_back({{first, first + bins}, !feature.categorical});
  if (feature.categorical || feature.is_statistic()) {
    for (size_t bin = 0; bin < bins; ++bin) highest_keys_.push_back(static_cast<int64_t>(bin));
    return;
  }
  highest_keys_.push_back(missing_integer);
  highest_keys_.insert(highest_keys_.end(), feature.edges.begin(), feature.edges.end());
  highest_keys_.push_back(INT64_MAX);
}

void Ensemble::add_tree(const Tree& tree) {
  std::vector<double> costs;
  for (const Node& node : tree.nodes) {
    const size_t toggles = node.is_leaf() ? 0 : count_toggles(node);
    costs.push_back(cycles::test + cycles::toggle * static_cast<double>(toggles));
  }
  const Crown crown(tree, costs);
  block_cycles_ += crown.block_cycles;
  row_cycles_ += crown.row_cycles;

  TreePlan& plan = trees_.emplace_back(TreePlan{tree.output, leaves_.size()});
  const std::vector<uint32_t> places = add_forks(tree, crown);
  roots_.push_back(places[0]);
  add_sieve(tree, crown, plan);
  if (crown.is_whole) return;

  plan.exits = {exits_.size(), exits_.size() + crown.exits()};
  exits_.resize(plan.exits.end);
  for (size_t n = 0; n < places.size(); ++n) {
    const Crown::Seat& seat = crown.seats[n];
    if (seat.role == Crown::Role::exit) exits_[plan.exits.begin + seat.exit()] = places[n];
    if (seat.role >= Crown::Role::exit && !tree.nodes[n].is_leaf())
      features_[tree.nodes[n].feature].is_walked = true;
  }
}

// Returns the place of each node.
std::vector<uint32_t> Ensemble::add_forks(const Tree& tree, const Crown& crown) {
  const size_t first_leaf = leaves_.size();
  leaves_.resize(first_leaf + (crown.is_whole ? crown.exits() : tree.nodes.size() / 2 + 1));
  require_room(leaves_.size(), leaf_mark);

  std::vector<uint32_t> places(tree.nodes.size());
  size_t next_leaf = first_leaf;
  // A walk waits mostly for memory, so each fork is followed by the likelier of its children.
  for (std::vector<uint32_t> pending = {0}; !pending.empty();) {
    const uint32_t n = pending.back();
    const Node& node = tree.nodes[n];
    pending.pop_back();
    if (node.is_leaf()) {
      const size_t leaf = crown.is_whole ? first_leaf + crown.seats[n].exit() : next_leaf++;
      leaves_[leaf] = node.value;
      places[n] = leaf_mark + leaf;
      continue;
    }
    places[n] = fork_count_++;
    forks_[places[n]] = fork_for(tree, node);
    const uint32_t rarer = tree.nodes[node.left].cover < tree.nodes[node.left + 1].cover ? 0 : 1;
    pending.insert(pending.end(), {node.left + rarer, node.left + 1 - rarer});
  }
  for (size_t n = 0; n < places.size(); ++n) {
    const Node& node = tree.nodes[n];
    if (node.is_leaf()) continue;
    forks_[places[n]].right_and_left[0] = places[node.left + 1];
    forks_[places[n]].right_and_left[1] = places[node.left];
  }
  return places;
}

kernels::Fork Ensemble::fork_for(const Tree& tree, const Node& node) {
  kernels::Fork fork{.feature = node.feature};
  const FeaturePlan& feature = features_[node.feature];
  std::span<const uint32_t> set;
  if (feature.is_ordered) {
    const std::span<const int64_t> highest = feature.sets.of(highest_keys_);
    // Nothing is above the greatest key, so a range that starts there is an empty set.
    if (node.first == 0 || highest[node.first - 1] < INT64_MAX) {
      fork.first = node.first == 0 ? INT64_MIN : highest[node.first - 1] + 1;
      fork.reach = highest[node.first + node.count - 1] - fork.first;
      return fork;
    }
  } else {
    set = tree.set_of(node);
    fork.first = set.front();
    fork.reach = set.back() - set.front();
    if (fork.reach + 1 == set.size()) return fork;
  }
  fork.offset = 64 * bits_.size();
  bits_.resize(bits_.size() + fork.reach / 64 + 1);
  require_room(64 * bits_.size(), UINT32_MAX);
  for (const uint32_t bin : set) {
    const uint64_t bit = fork.offset + bin - fork.first;
    bits_[bit / 64] |= uint64_t{1} << bit % 64;
  }
  return fork;
}

// A set with most of the levels is made from all the rows, less the other levels.
size_t Ensemble::count_toggles(const Node& node) const {
  const FeaturePlan& feature = features_[node.feature];
  if (feature.is_ordered || node.count <= 2) return 0;
  const size_t members = std::min<size_t>(node.count, feature.sets.size() - node.count + 1);
  return (members + Toggle::width - 1) / Toggle::width;
}

kernels::Test Ensemble::test_for(const Tree& tree, const Node& node, size_t& last_total) {
  const FeaturePlan& feature = features_[node.feature];
  const auto set_of = [&](size_t bin) { return SetIndex(feature.sets.begin + bin); };
  const SetIndex none(no_rows);
  if (feature.is_ordered)
    return {{set_of(node.first + node.count - 1), node.first == 0 ? none : set_of(node.first - 1)}};
  const auto bins = tree.set_of(node);
  if (bins.size() <= 2) return {{set_of(bins[0]), bins.size() == 1 ? none : set_of(bins[1])}};

  std::vector<SetIndex> members;
  if (2 * bins.size() <= feature.sets.size()) {
    std::ranges::transform(bins, std::back_inserter(members), set_of);
  } else {
    members.emplace_back(all_rows);
    for (uint32_t bin = 0; bin < feature.sets.size(); ++bin) {
      if (!std::ranges::binary_search(bins, bin)) members.push_back(set_of(bin));
    }
  }
  const size_t before = last_total;
  last_total = std::max(before + 1, highest_keys_.size());
  set_count_ = std::max(set_count_, last_total + 1);
  for (size_t m = 0; m < members.size(); ++m) {
    if (m % Toggle::width == 0) toggles_.push_back({.total = SetIndex(last_total)});
    toggles_.back().sets[m % Toggle::width] = members[m];
  }
  return {{SetIndex(before), SetIndex(last_total)}};
}

void Ensemble::add_sieve(const Tree& tree, const Crown& crown, TreePlan& plan) {
  plan.toggles.begin = toggles_.size();
  plan.divides.begin = divides_.size();
  plan.sprigs.begin = sprigs_.size();
  std::vector<size_t> sprig_by_number(crown.seats[0].sprigs.size());
  size_t last_total = no_rows;
  for (size_t n = 0; n < tree.nodes.size(); ++n) {
    const Crown::Seat& seat = crown.seats[n];
    if (seat.role >= Crown::Role::exit) continue;
    const kernels::Test test = test_for(tree, tree.nodes[n], last_total);
    const SetIndex lower(seat.sprigs.begin);
    if (seat.role == Crown::Role::divide) {
      const SetIndex own(crown.seats[tree.nodes[n].left].sprigs.end);
      divides_.push_back({test, lower, own, SetIndex(seat.sprigs.end)});
      continue;
    }
    if (seat.test == 0) {
      sprig_by_number[seat.sprigs.begin] = sprigs_.size();
      sprigs_.push_back({.lower = lower});
    }
    sprigs_[sprig_by_number[seat.sprigs.begin]].tests[seat.test] = test;
  }
  plan.toggles.end = toggles_.size();
  plan.divides.end = divides_.size();
  plan.sprigs.end = sprigs_.size();
}

void Ensemble::add_scores(const int64_t* keys, std::span<double> scores) const {
  std::array<uint32_t, kernels::block_rows> places;
  for (size_t first = 0; first < roots_.size(); first += places.size()) {
    const size_t end = std::min(first + places.size(), roots_.size());
    std::copy(roots_.data() + first, roots_.data() + end, places.begin());
    kernels::walk_trees(forks(), keys, std::span(places).first(end - first));
    for (size_t tree = first; tree < end;) {
      const uint32_t output = trees_[tree].output;
      double score = scores[output];
      for (const size_t stop = std::min(end, outputs_[output].end); tree < stop; ++tree)
        score += leaves_[places[tree - first] - leaf_mark];
      scores[output] = score;
    }
  }
}

}  // namespace hedgerow
