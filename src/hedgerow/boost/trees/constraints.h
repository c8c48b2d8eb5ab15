#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "hedgerow/boost/parameters.h"
#include "hedgerow/model/model.h"

namespace hedgerow {

// What the splits above a node leave open to it.
struct Limits {
  double least_step = -HUGE_VAL;
  double greatest_step = HUGE_VAL;
  std::vector<uint32_t> circles;  // that hold every feature on its path
  uint64_t path = 0;              // a hash of the seed, the tree and the turns taken
};

// Which features a node may split on, and which way.
class Constraints {
 public:
  // Each of `circles` lists columns that may meet on one path. The others make one more circle.
  Constraints(const Model& model, const Parameters& parameters,
              std::span<const std::set<std::string>> circles);

  // Draws the features of the tree with this number, and gives its root's limits.
  Limits begin_tree(uint64_t tree);

  const std::vector<bool>& usable() const { return usable_; }
  bool allows(const Limits& limits, uint32_t feature) const;

  // 1 if predictions must rise with the feature, -1 if they must fall, otherwise 0.
  int direction(uint32_t feature) const { return directions_[feature]; }

  // For the children of a split whose sides would take these steps.
  std::array<Limits, 2> divide(const Limits& limits, uint32_t feature,
                               std::array<double, 2> steps) const;

 private:
  const Parameters& parameters_;
  std::vector<int8_t> directions_;
  size_t circle_count_;
  std::vector<std::vector<uint32_t>> circles_of_;  // by feature
  std::vector<bool> usable_;
  std::vector<uint32_t> usable_list_;
  uint64_t node_threshold_ = UINT64_MAX;
};

}  // namespace hedgerow
