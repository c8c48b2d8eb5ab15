// Arithmetic on runs of bins.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/kernels/fixed_point.h"

namespace hedgerow::kernels {

struct Draining {
  int packing_shift = 0;
  bool cumulative = false;  // each bin takes in those before it
  bool adds = false;        // to what the histogram has, in place of replacing it
};

// Moves `count` sums, a whole number of vectors, from a scratch table to a histogram.
void drain(PackedSum* scratch, size_t count, Draining how, SumPlanes to);
void drain(Sum* scratch, size_t count, Draining how, SumPlanes to);

void add(SumPlanes part, size_t count, SumPlanes whole);
void subtract(SumPlanes part, size_t count, SumPlanes whole);

}  // namespace hedgerow::kernels
