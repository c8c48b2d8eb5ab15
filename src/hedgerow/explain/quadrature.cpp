#include "hedgerow/explain/quadrature.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace hedgerow {

std::vector<QuadraturePoint> gauss_legendre(size_t points) {
  constexpr int newton_steps = 6;
  const auto n = static_cast<double>(points);
  std::vector<QuadraturePoint> rule;
  for (size_t root = 0; root < points; ++root) {
    // The guess is rounded, since C libraries disagree on a cosine's last bit.
    double x = static_cast<float>(
        std::cos(std::numbers::pi * (static_cast<double>(root) + 0.75) / (n + 0.5)));
    double slope = 0;
    for (int step = 0; step < newton_steps; ++step) {
      double value = x;  // of the Legendre polynomial, by its recurrence
      double lower = 1;
      for (size_t degree = 2; degree <= points; ++degree) {
        const auto k = static_cast<double>(degree);
        lower = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * lower) / k);
      }
      slope = n * (x * value - lower) / (x * x - 1);
      x -= value / slope;
    }
    rule.push_back({(1 - x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return rule;
}

}  // namespace hedgerow
