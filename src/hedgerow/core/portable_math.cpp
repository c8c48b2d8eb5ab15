#include "hedgerow/core/portable_math.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace hedgerow::portable {
namespace {

// ln 2 in two parts, the first short enough that its product with an exponent is exact.
constexpr double ln2_high = 0x1.62e42fee00000p-1;  // NOLINT(modernize-use-std-numbers)
constexpr double ln2_low = 0x1.a39ef35793c76p-33;

constexpr auto inverse_factorials = [] {
  std::array<double, 14> terms{};
  double factorial = 1;
  for (size_t i = 0; i < terms.size(); ++i) {
    terms[i] = 1 / factorial;
    factorial *= static_cast<double>(i + 1);
  }
  return terms;
}();

constexpr auto inverse_odds = [] {
  std::array<double, 11> terms{};
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = 1 / static_cast<double>(2 * i + 3);
  return terms;
}();

template <size_t Size>
double polynomial(const std::array<double, Size>& coefficients, double x) {
  double sum = coefficients[Size - 1];
  for (size_t i = Size - 1; i-- > 0;) sum = sum * x + coefficients[i];
  return sum;
}

double power_of_two(int64_t exponent) { return std::bit_cast<double>((exponent + 1023) << 52); }

}  // namespace

double exp(double x) {
  if (std::isnan(x)) return x;
  x = std::clamp(x, -750.0, 710.0);
  const auto twos = static_cast<int64_t>(x * std::numbers::log2e + (x < 0 ? -0.5 : 0.5));
  const double rest =
      x - static_cast<double>(twos) * ln2_high - static_cast<double>(twos) * ln2_low;
  return polynomial(inverse_factorials, rest) * power_of_two(twos / 2) *
         power_of_two(twos - twos / 2);
}

double log(double x) {
  if (x == 0) return -std::numeric_limits<double>::infinity();
  if (!(x > 0)) return std::numeric_limits<double>::quiet_NaN();
  if (std::isinf(x)) return x;
  int twos = 0;
  double mantissa = std::frexp(x, &twos);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --twos;
  }
  // log m = 2 atanh(s) = 2s + 2s^3/3 + ..., where 2s = f - fs keeps the leading term exact.
  const double f = mantissa - 1;
  const double s = f / (mantissa + 1);
  const double correction = s * (f - 2 * s * s * polynomial(inverse_odds, s * s));
  return twos * ln2_high + (f - (correction - twos * ln2_low));
}

double sigmoid(double x) {
  const double small = exp(-std::abs(x));
  return (x >= 0 ? 1 : small) / (1 + small);
}

double softplus(double x) {
  const double small = exp(-std::abs(x));
  const double sum = 1 + small;
  // The second factor makes up for the rounding of the sum.
  return std::max(x, 0.0) + (sum == 1 ? small : log(sum) * (small / (sum - 1)));
}

}  // namespace hedgerow::portable
