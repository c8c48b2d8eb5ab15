#pragma once

#include <cstdint>
#include <string_view>

#include "hedgerow/table/column.h"

namespace hedgerow::hdf5 {

// Integers with one of these as their "units" attribute stand for another type. The spellings for
// times are those of the CF conventions, which xarray reads.
struct Units {
  std::string_view text;
  Type type;
  int64_t nanos_per_tick;
};

inline constexpr Units known_units[] = {
    {"boolean", Type::boolean, nanos_per_day},
    {"days since 1970-01-01", Type::date, nanos_per_day},
    {"microseconds since 1970-01-01", Type::timestamp, 1000},
    {"nanoseconds since 1970-01-01", Type::timestamp, 1},
};

}  // namespace hedgerow::hdf5
