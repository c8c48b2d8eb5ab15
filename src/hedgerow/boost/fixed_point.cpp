#include "hedgerow/boost/fixed_point.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

// The least e with value <= 2^e, kept where single precision can hold the inverse of a unit.
int exponent_above(float value) {
  constexpr int least = -90;
  if (value == 0) return least;
  int exponent = 0;
  const float mantissa = std::frexp(value, &exponent);
  return std::max(least, mantissa == 0.5F ? exponent - 1 : exponent);
}

}  // namespace

double Precision::gradient_unit() const { return std::ldexp(1.0, gradient_exponent - bits); }
double Precision::hessian_unit() const { return std::ldexp(1.0, hessian_exponent - bits); }

void Magnitudes::merge(const Magnitudes& other) {
  largest = std::max(largest, other.largest);
  nonzero += other.nonzero;
  near_top += other.near_top;
}

Precision revise_precision(const Precision& assumed, const Survey& survey, bool may_be_narrow,
                           uint64_t total_rows, Collective& collective) {
  // The bits of floats that are not negative sort as the floats do.
  std::array<int64_t, 2> largest = {std::bit_cast<int32_t>(survey.gradients.largest),
                                    std::bit_cast<int32_t>(survey.hessians.largest)};
  collective.max(largest);
  const auto largest_gradient = std::bit_cast<float>(static_cast<int32_t>(largest[0]));
  if (!std::isfinite(largest_gradient))
    fail(ErrorKind::data, "training diverged; lower learning_rate");
  Precision wanted{exponent_above(largest_gradient),
                   exponent_above(std::bit_cast<float>(static_cast<int32_t>(largest[1]))),
                   assumed.bits};
  if (wanted != assumed) return wanted;

  const auto majority = [](const Magnitudes& seen) { return 2 * seen.near_top - seen.nonzero; };
  std::array<int64_t, 2> majorities = {majority(survey.gradients), majority(survey.hessians)};
  collective.sum(majorities);
  const int room = 62 - static_cast<int>(std::bit_width(total_rows));  // so that no total overflows
  wanted.bits = may_be_narrow && majorities[0] >= 0 && majorities[1] >= 0
                    ? Precision::narrow_bits
                    : std::min(Precision::wide_bits, room);
  return wanted;
}

}  // namespace hedgerow
