// Gradients and hessians as integers, so that any order of addition gives the same sums.
#pragma once

#include <array>
#include <cstdint>

#include "hedgerow/collective/collective.h"

namespace hedgerow {

// One row's values, in units. Read as one 64-bit integer, a single addition sums both.
struct alignas(8) Pair {
  int32_t hessian;
  int32_t gradient;
};

struct alignas(16) Sum {
  int64_t hessian = 0;
  int64_t gradient = 0;

  Sum& operator+=(const Sum& other) {
    hessian += other.hessian;
    gradient += other.gradient;
    return *this;
  }
  Sum operator-(const Sum& other) const {
    return {hessian - other.hessian, gradient - other.gradient};
  }
  bool operator==(const Sum&) const = default;
};

// The units of one tree: powers of two, set by the largest magnitudes among all rows.
struct Precision {
  static constexpr int narrow_bits = 15;
  static constexpr int wide_bits = 30;
  static constexpr int spread = 8;  // narrow units serve if most values are within 2^8 of the top

  // Narrow pairs can be summed in their packed form this many at a time.
  static constexpr size_t packed_rows = 65535;

  int gradient_exponent = 0;  // every magnitude is at most 2 to this power
  int hessian_exponent = 0;
  int bits = narrow_bits;  // besides the sign

  bool is_narrow() const { return bits == narrow_bits; }
  double gradient_unit() const;
  double hessian_unit() const;
  bool operator==(const Precision&) const = default;
};

// What a pass over the rows saw of gradients, or of hessians.
struct Magnitudes {
  float largest = 0;
  int64_t nonzero = 0;
  int64_t near_top = 0;  // within `spread` of the exponent that the pass assumed

  void merge(const Magnitudes& other);
};

struct Survey {
  Magnitudes gradients;
  Magnitudes hessians;
};

// The precision that the rows of all ranks call for, given a pass that assumed `assumed`. If it
// differs, the pass must be repeated. Its fixed point depends on the rows alone.
Precision revise_precision(const Precision& assumed, const Survey& survey, bool may_be_narrow,
                           uint64_t total_rows, Collective& collective);

}  // namespace hedgerow
