#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/collective/collective.h"
#include "hedgerow/core/context.h"

namespace hedgerow {

// Bits that sort as the value does.
inline uint32_t sortable_bits(float value) {
  const auto bits = std::bit_cast<int32_t>(value + 0.0F);  // which makes -0 into 0
  return static_cast<uint32_t>(bits ^ ((bits >> 31) | INT32_MIN));
}

// Finds a weighted quantile of each of several sets of values, in single precision and over all
// ranks. Each pass over the values settles one byte of each answer:
//
//   do { ... search.counter(set)(value, weight) for every value ... } while (search.advance());
class QuantileSearch {
 public:
  // Weights count in `weight_unit`, and are at least one of it.
  QuantileSearch(size_t sets, double quantile, double weight_unit, Context& context,
                 Collective& collective);

  // One thread's means of counting the values of one set.
  struct Counter {
    uint32_t prefix;
    uint32_t shift;
    double scale;
    int64_t* counts;

    void operator()(double value, double weight) const {
      const uint32_t rest = sortable_bits(static_cast<float>(value)) >> shift ^ prefix;
      if (rest < 256) counts[rest] += 1 + static_cast<int64_t>(weight * scale);
    }
  };
  Counter counter(size_t set);

  // Ends a pass. False if it was the last.
  bool advance();

  float result(size_t set) const;

 private:
  double quantile_;
  double weight_unit_;
  Context& context_;
  Collective& collective_;
  uint32_t shift_ = 24;
  std::vector<uint32_t> prefixes_;
  std::vector<int64_t> ranks_;                // of each answer, among the values with its prefix
  std::vector<std::vector<int64_t>> counts_;  // by thread
};

}  // namespace hedgerow
