// Scores many ways of cutting a node in two at once. Everything is in units of fixed point.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/fixed_point.h"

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

// Writes each candidate's score, the sum over both sides of G^2 / (H + l2) with G shrunk by l1, or
// zero if it breaks a rule. A side whose step is bounded scores less. Returns the greatest.
double score_cuts(const Candidates& candidates, const CutRules& rules, double* scores);

}  // namespace hedgerow::kernels
