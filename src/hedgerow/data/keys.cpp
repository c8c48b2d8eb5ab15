#include "hedgerow/data/keys.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace hedgerow {
namespace {

constexpr size_t run = 512;

int64_t nearest_key(double value) {
  if (is_missing(value)) return missing_integer;
  if (std::abs(value) >= 0x1p63) return value < 0 ? -INT64_MAX : INT64_MAX;
  const auto whole = static_cast<int64_t>(value);
  const double rest = value - static_cast<double>(whole);
  return whole + (rest > 0.5 ? 1 : 0) - (rest <= -0.5 ? 1 : 0);
}

int64_t nanos_of(int64_t ticks, int64_t nanos_per_tick) {
  int64_t nanos = 0;
  if (is_missing(ticks)) return ticks;
  if (!__builtin_mul_overflow(ticks, nanos_per_tick, &nanos)) return nanos;
  return ticks < 0 ? -INT64_MAX : INT64_MAX;
}

}  // namespace

bool is_integral(const Column& column) {
  if (column.type != Type::real) return true;
  const Column stored = column.stored();
  std::array<double, run> values;
  for (size_t first = 0; first < stored.rows; first += run) {
    const auto part = std::span(values).first(std::min(run, stored.rows - first));
    stored.read(first, part);
    for (const double value : part) {
      const bool whole =
          std::abs(value) < 0x1p63 && static_cast<double>(static_cast<int64_t>(value)) == value;
      if (!whole && !is_missing(value)) return false;
    }
  }
  return true;
}

void read_keys(const Column& column, Domain domain, size_t first, std::span<int64_t> keys) {
  if (domain == Domain::integer && column.type != Type::real) {
    column.read(first, keys);
    if (column.nanos_per_tick == 1) return;
    for (int64_t& key : keys) key = nanos_of(key, column.nanos_per_tick);
    return;
  }
  std::array<double, run> values;
  for (size_t done = 0; done < keys.size(); done += run) {
    const auto part = std::span(values).first(std::min(run, keys.size() - done));
    column.read(first + done, part);
    if (domain == Domain::real) {
      std::ranges::transform(part, &keys[done], real_key);
    } else {
      std::ranges::transform(part, &keys[done], nearest_key);
    }
  }
}

}  // namespace hedgerow
