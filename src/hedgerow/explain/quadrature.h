#pragma once

#include <cstddef>
#include <vector>

namespace hedgerow {

struct QuadraturePoint {
  double at = 0;
  double weight = 0;
};

// The Gauss-Legendre rule on [0, 1]: exact for polynomials of degree below 2 * `points`.
std::vector<QuadraturePoint> gauss_legendre(size_t points);

}  // namespace hedgerow
