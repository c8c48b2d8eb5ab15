// From gradients and hessians to their units, alike on every instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/kernels/fixed_point.h"

namespace hedgerow::kernels {

void weigh(const float* weights, size_t rows, float* gradients, float* hessians);

// Rounds to the nearest unit. A hessian is at least one, so only an empty bin has none. The rows
// are added to `survey`, unless it is null.
void quantise(const float* gradients, const float* hessians, size_t rows,
              const Precision& precision, PackedSum* addends, Survey* survey);
void quantise(const float* gradients, const float* hessians, size_t rows,
              const Precision& precision, Sum* addends, Survey* survey);

}  // namespace hedgerow::kernels
