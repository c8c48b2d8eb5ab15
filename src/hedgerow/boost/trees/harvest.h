#pragma once

#include <span>
#include <vector>

#include "hedgerow/boost/losses/objective.h"
#include "hedgerow/boost/rows/rows.h"
#include "hedgerow/boost/trees/sapling.h"

namespace hedgerow {

// Turns a sapling's chosen splits into a tree.
class Harvest {
 public:
  Harvest(const Bud& root, const Precision& precision, const Parameters& parameters);

  // By node.
  std::span<const Bud* const> buds() const { return buds_; }

  // In place of Newton's step, each leaf takes a quantile of its rows' errors, as near as monotone
  // constraints allow. The rows' states must be residuals.
  void take_quantiles(const Objective::Traits& traits, Rows& rows, const Constraints& constraints,
                      Context& context, Collective& collective);

  Tree finish(uint32_t output, double largest_step);

 private:
  template <class BeginLeaf>
  void for_each_error(Rows& rows, BeginLeaf begin_leaf) const;
  void add_bounded_means(double reach, Rows& rows, Context& context, Collective& collective);
  void keep_monotone(const Constraints& constraints);

  const Precision& precision_;
  const Parameters& parameters_;
  std::vector<const Bud*> buds_;
  std::vector<size_t> leaves_;
  Tree tree_;  // its values are steps, until it is finished
};

}  // namespace hedgerow
