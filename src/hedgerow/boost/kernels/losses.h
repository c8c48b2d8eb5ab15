// Gradients and hessians, and their rounding to units. Every instruction set does the same
// operations in the same order, so all give the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/fixed_point.h"

namespace hedgerow::kernels {

// A logistic state is a float score whose last bit is the label.
void add_logistic(float value, uint32_t* states, size_t rows);
void derive_logistic(const uint32_t* states, size_t rows, float* gradients, float* hessians);

void derive_squared_error(const double* residuals, size_t rows, float* gradients, float* hessians);

void multiply(const float* factors, size_t count, float* values);

// `exponent` is the one that the pass assumes.
void measure(const float* values, size_t count, int exponent, Magnitudes& seen);

// Rounds to the nearest unit. A hessian is at least one, so only an empty bin has none.
void quantise(const float* gradients, const float* hessians, size_t rows,
              const Precision& precision, Pair* pairs);

}  // namespace hedgerow::kernels
