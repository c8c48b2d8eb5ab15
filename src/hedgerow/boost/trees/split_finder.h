#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hedgerow/boost/kernels/gains.h"
#include "hedgerow/boost/parameters.h"
#include "hedgerow/boost/rows/histogram.h"
#include "hedgerow/boost/trees/constraints.h"

namespace hedgerow {

struct Split {
  double gain = 0;  // zero if there is no split
  uint32_t feature = 0;
  uint32_t first = 0;  // a number's bins that go left
  uint32_t count = 0;
  std::vector<uint32_t> set;  // a category's, ascending
  Sum left;
};

// How sets of levels are kept from fitting noise.
struct SetRules {
  static constexpr double smoothing = 10;    // added to a level's hessian when levels are ranked
  static constexpr double extra_l2 = 10;     // in the gain
  static constexpr size_t most_levels = 32;  // on the named side
};

// What would be best to add to a node's scores, before the learning rate.
double newton_step(const Sum& total, const Precision& precision, const Limits& limits,
                   const Parameters& parameters);

// Finds a node's best split. Of equal gains the first wins: the lowest feature, then missing
// values on the right, then the lowest bin. Each thread has its own finder.
class SplitFinder {
 public:
  SplitFinder(std::span<const Feature> features, const HistogramLayout& layout,
              const Constraints& constraints, const Parameters& parameters);

  // False if the node is too small to split.
  bool begin(const Sum& total, int64_t rows, const Precision& precision, const Limits& limits);

  // Replaces `best` if one of these features has a greater gain.
  void search(Range features, const Histogram& histogram, Split& best);

 private:
  void search_one(uint32_t feature, const Histogram& histogram, Split& best);
  bool may_improve(Range bins, const Histogram& histogram, const Split& best);
  void search_sparse(uint32_t feature, SumPlanes bins, Split& best);
  void search_thresholds(uint32_t feature, SumPlanes running, Split& best);
  void search_single_levels(uint32_t feature, SumPlanes bins, Split& best);
  void search_sets(uint32_t feature, SumPlanes bins, Split& best);

  double score_to_beat(const Split& best) const;

  // If one of the candidates beats `best`, takes its gain and its sums, and returns its index.
  std::optional<size_t> improve(const kernels::Candidates& candidates,
                                const kernels::CutRules& rules, uint32_t feature, Split& best);

  const HistogramLayout& layout_;
  const Constraints& constraints_;
  const Parameters& parameters_;
  bool single_levels_;
  std::vector<bool> sets_;  // by feature

  Sum total_;
  const Limits* limits_ = nullptr;
  kernels::CutRules rules_;
  double hessian_unit_ = 0;
  double hessian_per_row_ = 0;
  double parent_score_ = 0;
  double gain_unit_ = 0;

  Histogram candidates_;
  std::vector<uint64_t> ranking_;
};

}  // namespace hedgerow
