#pragma once

#include <cstdint>

#include "hedgerow/core/exact_sum.h"
#include "hedgerow/table/column.h"

namespace hedgerow {

// A network sees (x - centre) / spread.
struct Scaling {
  double centre = 0;
  double spread = 1;
};

// The exact moments of a column's finite values, whatever their order.
class Moments {
 public:
  void add(const Column& numbers);
  void add(const Moments& other);

  // The mean and the standard deviation. A constant is only centred, and an indicator is left
  // alone: scaled, a rare one would be huge.
  Scaling scaling() const;

 private:
  int64_t count_ = 0;
  bool is_indicator_ = true;
  ExactSum sum_;
  ExactSum squares_;
};

}  // namespace hedgerow
