#pragma once

#include <limits>
#include <vector>

#include "hedgerow/boost/bud_opener.h"
#include "hedgerow/model/tree.h"

namespace hedgerow {

// Grows one tree after another. It decides when each bud is opened, which sets the speed and the
// number of rounds but never the tree.
class Grower {
 public:
  Grower(Rows& rows, const Model& model, const BitLayout& layout, const Parameters& parameters,
         Context& context, Collective& collective);

  // The rows' scores take in each tree at the start of the next.
  Tree grow();

 private:
  void open_in_batches(Sapling& sapling);
  void drop_doubtful(std::vector<Bud*>& buds, bool at_leaf_limit);
  void open_subtrees(Sapling& sapling, std::vector<Bud*> buds);
  Tree harvest(Bud& root);

  const Parameters& parameters_;
  Context& context_;
  BudOpener opener_;
  int64_t subtree_rows_;  // a bud with no more rows than this is one thread's to finish
  // A split with this gain will probably be kept, to judge by the last tree.
  double likely_gain_ = std::numeric_limits<double>::infinity();
  ScoreUpdates updates_;
};

}  // namespace hedgerow
