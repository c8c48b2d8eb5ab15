#include "hedgerow/model/row_block.h"

#include <algorithm>
#include <array>

namespace hedgerow {
namespace {

using kernels::block_rows;
using kernels::RowSet;

// A score stays in a register while the leaves of this many trees are added to it.
constexpr size_t trees_at_once = 8;

constexpr RowSet full_set = [] {
  RowSet set{};
  std::ranges::fill(set.words, ~uint64_t{0});
  return set;
}();

}  // namespace

RowBlock::RowBlock(const Ensemble& ensemble)
    : ensemble_(ensemble), filled_(ensemble.features_.size()) {}

void RowBlock::start(size_t rows) {
  rows_ = rows;
  is_sieved_ = static_cast<double>(rows) * ensemble_.row_cycles_ >= ensemble_.block_cycles_;
  to_accumulate_.clear();
  if (!is_sieved_) {
    keys_.ensure(filled_.size() * rows);
    return;
  }
  if (!ensemble_.exits_.empty()) keys_.ensure(filled_.size() * block_rows);
  sets_.ensure(ensemble_.set_count_ + kernels::most_sprigs + 1);
  sets_[Ensemble::no_rows] = {};
  sets_[Ensemble::all_rows] = full_set;
}

std::span<RowSet> RowBlock::sets_of(size_t feature) const {
  return ensemble_.features_[feature].sets.of(sets_);
}

void RowBlock::set_bins(size_t feature, std::span<const uint32_t> bins) {
  if (is_walked(feature)) {
    for (size_t row = 0; row < bins.size(); ++row)
      key_at(feature, row) = key_of(feature, bins[row]);
  }
  if (!is_sieved_) return;
  kernels::sort_rows(bins, sets_of(feature));
  if (ensemble_.features_[feature].is_ordered) kernels::accumulate_sets(sets_of(feature));
}

void RowBlock::fill(size_t feature, uint32_t bin) {
  if (is_walked(feature)) {
    const int64_t key = key_of(feature, bin);
    for (size_t row = 0, rows = rows_; row < rows; ++row) key_at(feature, row) = key;
  }
  if (!is_sieved_) return;
  std::ranges::fill(sets_of(feature), RowSet{});
  sets_of(feature)[bin] = full_set;
  filled_[feature] = bin;
  if (ensemble_.features_[feature].is_ordered) to_accumulate_.push_back(feature);
}

void RowBlock::find_exits(const Ensemble::TreePlan& tree, uint16_t* exits) const {
  kernels::find_exits({tree.toggles.of(ensemble_.toggles_), tree.divides.of(ensemble_.divides_),
                       tree.sprigs.of(ensemble_.sprigs_)},
                      sets_.data(), &sets_[ensemble_.set_count_], rows_, exits);
}

template <size_t Count>
void RowBlock::add_whole_trees(Trees trees, std::span<double> scores) const {
  alignas(64) uint16_t exits[Count][block_rows];
  const double* leaves[Count];
  for (size_t t = 0; t < Count; ++t) {
    find_exits(trees[t], exits[t]);
    leaves[t] = &ensemble_.leaves_[trees[t].first_leaf];
  }
  for (size_t row = 0; row < scores.size(); ++row) {
    double score = scores[row];
    for (size_t t = 0; t < Count; ++t) score += leaves[t][exits[t][row]];
    scores[row] = score;
  }
}

void RowBlock::add_deep_tree(const Ensemble::TreePlan& tree, std::span<double> scores) const {
  alignas(64) uint16_t exits[block_rows];
  find_exits(tree, exits);
  const std::span<const uint32_t> by_exit = tree.exits.of(ensemble_.exits_);
  uint32_t places[block_rows];
  for (size_t row = 0; row < scores.size(); ++row) places[row] = by_exit[exits[row]];
  kernels::walk_rows(ensemble_.forks(), keys_.data(), {places, scores.size()});
  for (size_t row = 0; row < scores.size(); ++row)
    scores[row] += ensemble_.leaves_[places[row] - kernels::leaf_mark];
}

void RowBlock::add_trees(Trees trees, std::span<double> scores) const {
  const auto is_whole = [](const Ensemble::TreePlan& tree) { return tree.exits.size() == 0; };
  while (!trees.empty()) {
    if (trees.size() >= trees_at_once &&
        std::ranges::all_of(trees.first(trees_at_once), is_whole)) {
      add_whole_trees<trees_at_once>(trees, scores);
      trees = trees.subspan(trees_at_once);
      continue;
    }
    if (is_whole(trees[0])) {
      add_whole_trees<1>(trees, scores);
    } else {
      add_deep_tree(trees[0], scores);
    }
    trees = trees.subspan(1);
  }
}

void RowBlock::add_scores(std::span<double> scores) {
  const size_t outputs = ensemble_.outputs_.size();
  if (!is_sieved_) {
    for (size_t row = 0; row < rows_; ++row)
      ensemble_.add_scores(keys_.data() + row * filled_.size(),
                           scores.subspan(row * outputs, outputs));
    return;
  }
  for (const size_t feature : to_accumulate_) kernels::accumulate_sets(sets_of(feature));
  std::array<double, block_rows> sums;
  for (size_t output = 0; output < outputs; ++output) {
    for (size_t row = 0; row < rows_; ++row) sums[row] = scores[row * outputs + output];
    add_trees(ensemble_.outputs_[output].of(ensemble_.trees_), std::span(sums).first(rows_));
    for (size_t row = 0; row < rows_; ++row) scores[row * outputs + output] = sums[row];
  }
}

}  // namespace hedgerow
