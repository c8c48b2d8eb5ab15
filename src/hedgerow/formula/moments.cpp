#include "hedgerow/formula/moments.h"

#include <cmath>

#include "hedgerow/table/sparse_rows.h"

namespace hedgerow {
namespace {

void add_product(ExactSum& sum, double a, double b) {
  const double rounded = a * b;
  sum.add(rounded);
  if (const double lost = std::fma(a, b, -rounded); lost != 0) sum.add(lost);
}

}  // namespace

void Moments::add(const Column& numbers) {
  count_ += static_cast<int64_t>(numbers.rows);
  if (numbers.type != Type::real && numbers.value_size() <= 2) {  // a batch of these sums exactly
    double sum = 0;
    double squares = 0;
    for_each_nonzero(numbers, [&](size_t /*row*/, double value) {
      count_ -= is_missing(value) ? 1 : 0;
      sum += is_missing(value) ? 0 : value;
      squares += is_missing(value) ? 0 : value * value;
    });
    is_indicator_ &= sum == squares;
    sum_.add(sum);
    squares_.add(squares);
    return;
  }
  for_each_nonzero(numbers, [&](size_t /*row*/, double value) {
    if (!(std::abs(value) < 1e140)) {
      --count_;
      return;
    }
    is_indicator_ &= value == 1;
    sum_.add(value);
    add_product(squares_, value, value);
  });
}

void Moments::add(const Moments& other) {
  count_ += other.count_;
  is_indicator_ &= other.is_indicator_;
  sum_.add(other.sum_);
  squares_.add(other.squares_);
}

Scaling Moments::scaling() const {
  if (is_indicator_) return {};
  const auto count = static_cast<double>(count_);
  const double mean = sum_.value() / count;
  // The sum of (x - mean)^2, expanded, with no rounding before its terms have cancelled.
  ExactSum deviations = squares_;
  ExactSum rest = sum_;
  add_product(rest, -count, mean);
  add_product(deviations, -2 * mean, rest.value());
  const double square = mean * mean;
  add_product(deviations, -count, square);
  add_product(deviations, -count, std::fma(mean, mean, -square));
  const double spread = std::sqrt(deviations.value() / count);
  return {mean, spread > 1e-15 * std::abs(mean) ? spread : 1};
}

}  // namespace hedgerow
