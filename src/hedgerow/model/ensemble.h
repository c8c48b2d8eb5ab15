#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/core/buffer.h"
#include "hedgerow/core/range.h"
#include "hedgerow/model/crown.h"
#include "hedgerow/model/pruned_model.h"
#include "hedgerow/model/sieve.h"
#include "hedgerow/model/walk.h"

namespace hedgerow {

// A model's trees, laid out in two ways: as forks, down which single rows walk, and as sieves,
// which take a `RowBlock` at a time. Both add the same leaves in the same order.
class Ensemble {
 public:
  explicit Ensemble(const PrunedModel& pruned);

  // Adds the leaves of one row, whose keys are listed by feature, to its score for each output.
  void add_scores(const int64_t* keys, std::span<double> scores) const;

 private:
  friend class RowBlock;

  // A block's sets of rows start with these. The bins' sets follow, and then the toggles' totals.
  static constexpr uint32_t no_rows = 0;
  static constexpr uint32_t all_rows = 1;

  struct FeaturePlan {
    Range sets;               // one for each bin
    bool is_ordered = false;  // so the set of a bin has the rows of the lower bins too
    bool is_walked = false;   // by a node below some crown
  };

  struct TreePlan {
    uint32_t output = 0;
    size_t first_leaf = 0;
    Range toggles;
    Range divides;
    Range sprigs;
    Range exits;  // none if they are the leaves
  };

  void add_feature(const Feature& feature, size_t bins);
  void add_tree(const Tree& tree);
  std::vector<uint32_t> add_forks(const Tree& tree, const Crown& crown);
  kernels::Fork fork_for(const Tree& tree, const Node& node);
  void add_sieve(const Tree& tree, const Crown& crown, TreePlan& plan);
  size_t count_toggles(const Node& node) const;
  kernels::Test test_for(const Tree& tree, const Node& node, size_t& last_total);

  kernels::Forks forks() const {
    return {forks_.data(), bits_.size() > 1 ? bits_.data() : nullptr};
  }

  std::vector<FeaturePlan> features_;
  std::vector<int64_t> highest_keys_ = {0, 0};  // of each bin, at the index of its set
  std::vector<TreePlan> trees_;                 // by output, and then in the model's order
  std::vector<Range> outputs_;                  // of trees
  std::vector<uint32_t> roots_;
  std::vector<double> leaves_;  // by exit, for a tree that is all crown

  Buffer<kernels::Fork> forks_;  // on huge pages, if they are many
  size_t fork_count_ = 0;
  std::vector<uint64_t> bits_ = {1};

  std::vector<kernels::Toggle> toggles_;
  std::vector<kernels::Divide> divides_;
  std::vector<kernels::Sprig> sprigs_;
  std::vector<uint32_t> exits_;  // the places that they lead to
  size_t set_count_ = 0;

  double block_cycles_ = 0;
  double row_cycles_ = 0;
};

}  // namespace hedgerow
