// Scores many ways of cutting a node in two at once. Everything is in units of fixed point.
#pragma once

#include <cstddef>

namespace hedgerow::kernels {

struct CutRules {
  double gradient = 0;  // of the whole node
  double hessian = 0;
  double least_hessian = 0;  // on either side
  double l1 = 0;
  double l2 = 0;
};

// The sums on the left of each candidate, to each of which the `extra` ones are added.
struct Candidates {
  const double* gradients = nullptr;
  const double* hessians = nullptr;
  size_t count = 0;
  double extra_gradient = 0;
  double extra_hessian = 0;
};

// Writes each candidate's score, the sum over both sides of G^2 / (H + l2) with G shrunk by l1, or
// zero if a side is too light. Returns the greatest.
double score_cuts(const Candidates& candidates, const CutRules& rules, double* scores);

}  // namespace hedgerow::kernels
