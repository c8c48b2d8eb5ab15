#include "hedgerow/core/exact_sum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hedgerow {
namespace {

constexpr int mantissa_bits = 52;
constexpr int least_exponent = -1074;
constexpr uint64_t digit_mask = 0xffffffff;

}  // namespace

void ExactSum::add(double value) {
  if (!std::isfinite(value)) {
    ++digits_[digit_count];
    return;
  }
  const auto bits = std::bit_cast<uint64_t>(std::abs(value));
  const uint64_t position = std::max<uint64_t>(bits >> mantissa_bits, 1) - 1;
  const uint64_t mantissa = bits - (position << mantissa_bits);
  const uint64_t shift = position % digit_bits;
  const uint64_t upper = mantissa >> (digit_bits - shift);
  const int64_t sign = value < 0 ? -1 : 1;
  int64_t* digit = &digits_[position / digit_bits];
  digit[0] += sign * static_cast<int64_t>((mantissa << shift) & digit_mask);
  digit[1] += sign * static_cast<int64_t>(upper & digit_mask);
  digit[2] += sign * static_cast<int64_t>(upper >> digit_bits);
  if (++pending_ == 1U << 28) carry();
}

void ExactSum::add(const ExactSum& other) {
  for (size_t i = 0; i < digits_.size(); ++i) digits_[i] += other.digits_[i];
  carry();
}

double ExactSum::value() const {
  if (digits_[digit_count] != 0) return std::numeric_limits<double>::infinity();
  ExactSum magnitude = *this;
  magnitude.carry();
  const bool negative = magnitude.digits_[digit_count - 1] < 0;
  if (negative) {
    for (int64_t& digit : magnitude.digits_) digit = -digit;
    magnitude.carry();
  }
  double total = 0;
  for (int i = 0; i < digit_count; ++i) {
    total += std::ldexp(static_cast<double>(magnitude.digits_[i]), i * digit_bits + least_exponent);
  }
  return negative ? -total : total;
}

std::span<int64_t> ExactSum::digits() {
  carry();
  return digits_;
}

void ExactSum::carry() {
  for (int i = 0; i + 1 < digit_count; ++i) {
    digits_[i + 1] += digits_[i] >> digit_bits;
    digits_[i] &= static_cast<int64_t>(digit_mask);
  }
  pending_ = 0;
}

}  // namespace hedgerow
