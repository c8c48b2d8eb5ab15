// Gradients and hessians as integers, so that any order of addition gives the same sums.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hedgerow/collective/collective.h"

namespace hedgerow {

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

// A gradient above a hessian in one word, so that a single addition sums both.
using PackedSum = uint64_t;

// Sums of consecutive bins. Kernels take them in whole vectors.
struct SumPlanes {
  int64_t* gradients = nullptr;
  int64_t* hessians = nullptr;

  Sum operator[](size_t bin) const { return {hessians[bin], gradients[bin]}; }
  void set(size_t bin, const Sum& sum) const {
    gradients[bin] = sum.gradient;
    hessians[bin] = sum.hessian;
  }
};

inline constexpr size_t vector_bins = 8;
inline size_t whole_vectors(size_t bins) {
  return (bins + vector_bins - 1) / vector_bins * vector_bins;
}

// The units of one tree: powers of two, set by the largest magnitudes among all rows.
struct Precision {
  static constexpr int narrow_bits = 15;
  static constexpr int wide_bits = 30;
  // Packed sums have room for this many rows.
  static constexpr size_t packed_rows = 65535;

  int gradient_exponent = 0;  // every magnitude is at most 2 to this power
  int hessian_exponent = 0;
  int bits = narrow_bits;    // besides the sign
  bool counts_rows = false;  // every hessian is 1, which is then the unit
  int spread = 0;  // narrow units serve if most values are within 2 to this power of the top

  // Where the gradient starts in a PackedSum, or zero if the two do not fit one.
  int packing_shift() const { return counts_rows ? 16 : bits == narrow_bits ? 32 : 0; }
  Sum unpack(PackedSum sum) const;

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
  Sum total;
  int64_t rows = 0;

  void merge(const Survey& other);
};

// The precision that some rows call for, given a pass over them that assumed `assumed`. If it
// differs, the pass must be repeated. Its fixed point depends on the rows alone.
Precision revise_precision(const Precision& assumed, const Survey& survey);

}  // namespace hedgerow
