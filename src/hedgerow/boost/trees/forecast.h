#pragma once

#include <cmath>
#include <vector>

#include "hedgerow/boost/trees/sapling.h"

namespace hedgerow {

// Guesses, from the trees before, which buds best-first growth will keep. Opening those early lets
// passes serve many buds and threads work apart; opening any other is work wasted.
class Forecast {
 public:
  Forecast(int64_t leaf_limit, bool are_passes_dear)
      : leaf_limit_(leaf_limit), are_passes_dear_(are_passes_dear) {}

  bool is_likely(const Bud& bud) const { return bud.split.gain >= likely_gain_; }

  // Some of the unopened buds: `least` of them, where there are so many, even if they are doubtful.
  std::vector<Bud*> worth_opening(Sapling::Choice choice, size_t least);

  // Takes a tree's final choice.
  void learn(const Sapling::Choice& choice);

 private:
  static constexpr double least_caution = 1.25;

  int64_t leaf_limit_;
  bool are_passes_dear_;
  double caution_ = least_caution;  // the likely gain, over the least that the last tree kept
  double likely_gain_ = HUGE_VAL;
};

}  // namespace hedgerow
