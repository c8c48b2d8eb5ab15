#pragma once

#include <vector>

#include "hedgerow/boost/losses/objective.h"
#include "hedgerow/boost/parameters.h"
#include "hedgerow/boost/rows/rows.h"

namespace hedgerow {

// Draws each tree's rows. A row's lot depends on its position among all ranks' rows.
class Sampler {
 public:
  Sampler(Rows& rows, const Objective& objective, const Parameters& parameters, Context& context,
          Collective& collective);

  // Moves the chosen rows to the front of each shard, and returns where they are. Rows that are
  // chosen by their gradients have their weights raised to stand for the others.
  std::vector<Range> draw(uint64_t tree);

 private:
  template <class Visit>
  void for_each_chunk(const Shard& shard, Visit visit) const;
  float certain_from();

  Rows& rows_;
  const Objective& objective_;
  const Parameters& parameters_;
  Context& context_;
  Collective& collective_;
  bool by_gradient_;
  uint64_t rows_before_ = 0;   // on earlier ranks
  Buffer<float> own_weights_;  // by position, if sampling changes them
};

}  // namespace hedgerow
