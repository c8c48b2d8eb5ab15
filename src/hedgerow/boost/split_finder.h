#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/boost/fixed_point.h"
#include "hedgerow/boost/kernels/gains.h"
#include "hedgerow/boost/parameters.h"
#include "hedgerow/core/buffer.h"
#include "hedgerow/model/feature.h"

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

// The value of a leaf, with the learning rate applied.
double leaf_value(const Sum& total, const Precision& precision, const Parameters& parameters);

// Finds a node's best split. Of equal gains the first wins: the lowest feature, then missing
// values on the right, then the lowest bin. Each thread has its own finder.
class SplitFinder {
 public:
  SplitFinder(std::span<const Feature> features, const Parameters& parameters);

  // False if the node is too small to split.
  bool begin(const Sum& total, int64_t rows, const Precision& precision);

  // Replaces `best` if this feature has a greater gain.
  void search(uint32_t feature, std::span<const Sum> bins, Split& best);

 private:
  void search_thresholds(uint32_t feature, std::span<const Sum> bins, Split& best);
  void search_single_levels(uint32_t feature, std::span<const Sum> bins, Split& best);
  void search_sets(uint32_t feature, std::span<const Sum> bins, Split& best);

  void set_candidate(size_t index, const Sum& left) {
    gradients_[index] = static_cast<double>(left.gradient);
    hessians_[index] = static_cast<double>(left.hessian);
  }

  // If one of the first `count` candidates beats `best`, takes its gain and returns its index.
  std::optional<size_t> improve(size_t count, const Sum& extra, const kernels::CutRules& rules,
                                uint32_t feature, Split& best);

  std::span<const Feature> features_;
  const Parameters& parameters_;
  bool single_levels_;
  bool sets_;

  Sum total_;
  kernels::CutRules rules_;
  double hessian_unit_ = 0;
  double hessian_per_row_ = 0;
  double parent_score_ = 0;
  double gain_unit_ = 0;

  Buffer<double> gradients_;
  Buffer<double> hessians_;
  Buffer<double> scores_;
  std::vector<int64_t> ranking_;
};

}  // namespace hedgerow
