// LambdaRank's gradients (Burges, 2010), alike on every instruction set.
#pragma once

#include <cstddef>

namespace hedgerow::kernels {

inline constexpr size_t lambda_lanes = 16;

// One group's rows, highest score first, and padded to a multiple of `lambda_lanes`.
struct RankedRows {
  size_t count;
  const float* scores;
  const float* gains;      // as shares of the group's ideal total
  const float* discounts;  // 1 in the padding
  float* gradients;
  float* hessians;

  // Scratch.
  float* odds;
  float* own_gradients;
  float* own_hessians;
};

// Sets the sums over the pairs that have a row among the `top`, and returns the total of their
// pulls. If `scores_differ`, pairs whose scores are close count for more.
float add_lambdas(const RankedRows& rows, size_t top, bool scores_differ);

}  // namespace hedgerow::kernels
