#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace hedgerow {

// A sum of doubles with no rounding until it is read, so the order of addition does not matter.
// It is a fixed-point number as wide as the whole range of a double, in 32-bit digits.
class ExactSum {
 public:
  void add(double value);
  void add(const ExactSum& other);
  double value() const;

  // Adding these element by element, as a collective does, adds the sums.
  std::span<int64_t> digits();

 private:
  static constexpr int digit_bits = 32;
  static constexpr int digit_count = 68;

  void carry();

  std::array<int64_t, digit_count + 1> digits_{};  // the extra one counts non-finite terms
  uint32_t pending_ = 0;                           // additions since the last carry
};

}  // namespace hedgerow
