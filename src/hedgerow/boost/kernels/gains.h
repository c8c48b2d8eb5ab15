// Scores many ways of cutting a node in two at once. Everything is in units of fixed point.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/kernels/fixed_point.h"

namespace hedgerow::kernels {

struct CutRules {
  double gradient = 0;  // of the whole node
  double hessian = 0;
  double least_hessian = 0;  // on either side
  double l1 = 0;
  double l2 = 0;

  // Monotone constraints: bounds on either side's Newton step, and the sign of right less left.
  double least_step = -HUGE_VAL;
  double greatest_step = HUGE_VAL;
  double direction = 0;

  bool is_free() const {
    return direction == 0 && least_step == -HUGE_VAL && greatest_step == HUGE_VAL;
  }
};

// The sums on the left of each candidate, a whole number of vectors, less `omitted`.
struct Candidates {
  SumPlanes left;
  size_t count = 0;
  Sum omitted;
};

struct BestCut {
  double score = 0;
  size_t index = 0;
};

// The first candidate with the greatest score, if that is above `to_beat`, which is not negative.
// A score is the sum over both sides of G^2 / (H + l2), with G shrunk by l1; a side whose step is
// bounded scores less.
BestCut best_cut(const Candidates& candidates, const CutRules& rules, double to_beat);

}  // namespace hedgerow::kernels
