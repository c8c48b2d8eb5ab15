// Dates and time stamps in their usual spellings.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hedgerow::csv {

struct Time {
  int64_t seconds = 0;  // from 1970, in UTC if the text has a zone
  int32_t nanos = 0;
  bool has_clock = false;

  bool operator==(const Time&) const = default;
};

// 2024-01-31, 2024/1/31, 31.01.2024, 1/31/24, 31-Jan-2024 or January 31, 2024, then optionally
// a time (13:05, 1:05:30.25 PM) and a zone (Z, UTC, +01:00). `day_first` settles 01/02/2024.
std::optional<Time> parse_time(std::string_view text, bool day_first);

}  // namespace hedgerow::csv
