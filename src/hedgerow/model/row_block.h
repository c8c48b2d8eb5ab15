#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/core/buffer.h"
#include "hedgerow/model/ensemble.h"

namespace hedgerow {

// One thread's room for scoring up to `block_rows` rows at a time. After `start`, each feature that
// the trees split must be given by `set_bins` or `fill`.
class RowBlock {
 public:
  explicit RowBlock(const Ensemble& ensemble);

  void start(size_t rows);

  void set_bins(size_t feature, std::span<const uint32_t> bins);

  // For sparse data: gives every row one bin, from which single rows can then be moved, once each.
  void fill(size_t feature, uint32_t bin);
  void move(size_t feature, size_t row, uint32_t bin) {
    const Ensemble::FeaturePlan& plan = ensemble_.features_[feature];
    if (is_walked(feature)) key_at(feature, row) = key_of(feature, bin);
    if (!is_sieved_) return;
    for (const uint32_t toggled : {filled_[feature], bin})
      sets_[plan.sets.begin + toggled].words[row / 64] ^= uint64_t{1} << row % 64;
  }

  // `scores` has a row of outputs for each row.
  void add_scores(std::span<double> scores);

 private:
  using Trees = std::span<const Ensemble::TreePlan>;

  bool is_walked(size_t feature) const {
    return !is_sieved_ || ensemble_.features_[feature].is_walked;
  }
  int64_t key_of(size_t feature, uint32_t bin) const {
    return ensemble_.highest_keys_[ensemble_.features_[feature].sets.begin + bin];
  }
  int64_t& key_at(size_t feature, size_t row) const {
    return keys_[is_sieved_ ? feature * kernels::block_rows + row : row * filled_.size() + feature];
  }
  std::span<kernels::RowSet> sets_of(size_t feature) const;
  void find_exits(const Ensemble::TreePlan& tree, uint16_t* exits) const;
  template <size_t Count>
  void add_whole_trees(Trees trees, std::span<double> scores) const;
  void add_deep_tree(const Ensemble::TreePlan& tree, std::span<double> scores) const;
  void add_trees(Trees trees, std::span<double> scores) const;

  const Ensemble& ensemble_;
  size_t rows_ = 0;
  bool is_sieved_ = false;  // otherwise the rows are few, and each walks
  Buffer<int64_t> keys_;
  Buffer<kernels::RowSet> sets_;  // followed by the sieves' boundaries
  std::vector<uint32_t> filled_;  // by feature
  std::vector<size_t> to_accumulate_;
};

}  // namespace hedgerow
