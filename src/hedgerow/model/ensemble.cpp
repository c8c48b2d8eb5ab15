#include "hedgerow/model/ensemble.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>

#include "hedgerow/core/error.h"
#include "hedgerow/model/crown.h"

namespace hedgerow {
namespace {

using kernels::leaf_mark;
using kernels::Toggle;

// Numbers from left to right the nodes at which `is_inner` ends, and gives each node those below
// it.
template <class IsInner>
std::vector<Range> spans_of(const Tree& tree, IsInner is_inner) {
  std::vector<size_t> widths(tree.nodes.size(), 1);
  for (size_t n = widths.size(); n-- > 0;) {
    if (is_inner(n)) widths[n] = widths[tree.nodes[n].left] + widths[tree.nodes[n].left + 1];
  }
  std::vector<Range> spans(widths.size());
  spans[0] = {0, widths[0]};
  for (size_t n = 0; n < spans.size(); ++n) {
    if (!is_inner(n)) continue;
    const uint32_t left = tree.nodes[n].left;
    spans[left] = {spans[n].begin, spans[n].begin + widths[left]};
    spans[left + 1] = {spans[left].end, spans[n].end};
  }
  return spans;
}

void require_room(size_t count, size_t limit) {
  if (count >= limit) fail(ErrorKind::memory, "the model is too large to be scored");
}

}  // namespace

Ensemble::Ensemble(const PrunedModel& pruned) : outputs_(pruned.model.outputs()) {
  const Model& model = pruned.model;
  for (size_t f = 0; f < model.features.size(); ++f) {
    features_.push_back(
        {{first_total_, first_total_ + pruned.bins[f]}, !model.features[f].categorical});
    first_total_ += pruned.bins[f];
    end_of_ones_ = std::max(end_of_ones_, (pruned.bins[f] + 63) / 64 * 64);
  }
  set_count_ = first_total_;
  block_cycles_ = cycles::divide * set_count_;
  bits_.assign(end_of_ones_ / 64, ~uint64_t{0});
  bits_.push_back(0);

  std::vector<const Tree*> by_output;
  for (const Tree& tree : model.trees) by_output.push_back(&tree);
  std::ranges::stable_sort(by_output, {}, &Tree::output);
  for (const Tree* tree : by_output) {
    Range& output = outputs_[tree->output];
    output = {trees_.size() - output.size(), trees_.size() + 1};
    TreePlan& plan = trees_.emplace_back();
    plan.output = tree->output;
    plan.first_leaf = leaves_.size();
    const std::vector<uint32_t> places = add_forks(*tree);
    roots_.push_back(places[0]);
    add_sieve(*tree, places, plan);
  }
}

// Returns the place of each node.
std::vector<uint32_t> Ensemble::add_forks(const Tree& tree) {
  const auto spans = spans_of(tree, [&](size_t n) { return !tree.nodes[n].is_leaf(); });
  const size_t first_leaf = leaves_.size();
  leaves_.resize(first_leaf + spans[0].size());
  require_room(leaves_.size(), leaf_mark);

  std::vector<uint32_t> places;
  size_t next_fork = forks_.size();
  for (size_t n = 0; n < tree.nodes.size(); ++n) {
    const size_t leaf = first_leaf + spans[n].begin;
    if (tree.nodes[n].is_leaf()) leaves_[leaf] = tree.nodes[n].value;
    places.push_back(tree.nodes[n].is_leaf() ? leaf_mark + leaf : next_fork++);
  }
  for (const Node& node : tree.nodes) {
    if (node.is_leaf()) continue;
    forks_.push_back(
        {.feature = node.feature, .right_and_left = {places[node.left + 1], places[node.left]}});
    set_test(tree, node, forks_.back());
  }
  return places;
}

void Ensemble::set_test(const Tree& tree, const Node& node, kernels::Fork& fork) {
  const auto set =
      features_[node.feature].is_ordered ? std::span<const uint32_t>() : tree.set_of(node);
  fork.first = set.empty() ? node.first : set.front();
  fork.count = set.empty() ? node.count : set.back() - set.front() + 1;
  if (fork.count == node.count) {
    fork.offset = end_of_ones_ - fork.count;
    return;
  }
  has_sets_ = true;
  fork.offset = 64 * bits_.size();
  bits_.resize(bits_.size() + fork.count / 64 + 1);
  require_room(64 * bits_.size(), UINT32_MAX);
  for (const uint32_t bin : set) {
    const uint32_t bit = fork.offset + bin - fork.first;
    bits_[bit / 64] |= uint64_t{1} << bit % 64;
  }
}

// A set with most of the levels is made from all the rows, less the other levels.
size_t Ensemble::count_toggles(const Node& node) const {
  const FeaturePlan& feature = features_[node.feature];
  if (feature.is_ordered || node.count <= 2) return 0;
  const size_t members = std::min<size_t>(node.count, feature.sets.size() - node.count + 1);
  return (members + Toggle::width - 1) / Toggle::width;
}

kernels::Divide Ensemble::divide_for(const Tree& tree, const Node& node, uint32_t& last_total) {
  const FeaturePlan& feature = features_[node.feature];
  const auto set_of = [&](uint32_t bin) { return static_cast<uint32_t>(feature.sets.begin + bin); };
  if (feature.is_ordered) {
    return {
        {set_of(node.first + node.count - 1), node.first == 0 ? no_rows : set_of(node.first - 1)}};
  }
  const auto bins = tree.set_of(node);
  if (bins.size() <= 2) return {{set_of(bins[0]), bins.size() == 1 ? no_rows : set_of(bins[1])}};

  std::vector<uint32_t> members;
  if (2 * bins.size() <= feature.sets.size()) {
    members.assign(bins.begin(), bins.end());
  } else {
    std::ranges::set_difference(std::views::iota(0U, static_cast<uint32_t>(feature.sets.size())),
                                bins, std::back_inserter(members));
  }
  std::ranges::transform(members, members.begin(), set_of);
  if (2 * bins.size() > feature.sets.size()) members.push_back(all_rows);

  const uint32_t before = last_total;
  last_total = std::max(before + 1, first_total_);
  set_count_ = std::max(set_count_, last_total + 1);
  for (size_t m = 0; m < members.size(); ++m) {
    if (m % Toggle::width == 0) toggles_.push_back({.total = last_total});
    toggles_.back().sets[m % Toggle::width] = members[m];
  }
  return {{before, last_total}};
}

void Ensemble::add_sieve(const Tree& tree, std::span<const uint32_t> places, TreePlan& plan) {
  std::vector<double> costs;
  for (const Node& node : tree.nodes)
    costs.push_back(node.is_leaf() ? 0
                                   : cycles::divide +
                                         cycles::toggle * static_cast<double>(count_toggles(node)));
  const Crown crown(tree, costs);
  block_cycles_ += crown.block_cycles;
  row_cycles_ += crown.row_cycles;

  const auto spans = spans_of(tree, [&](size_t n) { return crown.has[n]; });
  plan.toggles.begin = toggles_.size();
  plan.divides = {divides_.size(), divides_.size() + spans[0].size() - 1};
  plan.exits = {exits_.size(), exits_.size() + (crown.is_whole ? 0 : spans[0].size())};
  exits_.resize(plan.exits.end);
  uint32_t last_total = no_rows;
  for (size_t n = 0; n < tree.nodes.size(); ++n) {
    const Node& node = tree.nodes[n];
    if (crown.has[n]) {
      kernels::Divide& divide = divides_.emplace_back(divide_for(tree, node, last_total));
      divide.lower = spans[n].begin;
      divide.own = spans[node.left].end;
      divide.upper = spans[n].end;
    } else if (!crown.is_whole) {
      if (spans[n].size() == 1) exits_[plan.exits.begin + spans[n].begin] = places[n];
      if (!node.is_leaf()) features_[node.feature].is_walked = true;
    }
  }
  plan.toggles.end = toggles_.size();
}

void Ensemble::add_scores(const uint32_t* bins, std::span<double> scores) const {
  std::array<uint32_t, kernels::block_rows> places;
  for (size_t first = 0; first < roots_.size(); first += places.size()) {
    const size_t end = std::min(first + places.size(), roots_.size());
    std::copy(roots_.data() + first, roots_.data() + end, places.begin());
    kernels::walk_trees(forks(), bins, std::span(places).first(end - first));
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
