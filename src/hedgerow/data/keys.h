// Numbers and times as 64-bit keys that sort as the values do, with missing values first.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "hedgerow/table/column.h"

namespace hedgerow {

// Integer keys are the values themselves (nanoseconds, for times), so that none is rounded.
enum class Domain : uint8_t { integer, real };

inline int64_t real_key(double value) {
  const auto bits = std::bit_cast<int64_t>(value + 0.0);  // which makes -0 into 0
  return value != value ? missing_integer : bits ^ ((bits >> 63) & INT64_MAX);
}

inline double real_of_key(int64_t key) {
  return std::bit_cast<double>(key ^ ((key >> 63) & INT64_MAX));
}

// Whether every value present is a whole number that fits 64 bits, however it is stored.
bool is_integral(const Column& column);

// In the integer domain, other values give the nearest key.
void read_keys(const Column& column, Domain domain, size_t first, std::span<int64_t> keys);

}  // namespace hedgerow
