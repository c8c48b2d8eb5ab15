#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>
#include <variant>

namespace hedgerow {

using Time = std::chrono::sys_time<std::chrono::nanoseconds>;

// One cell of a row. The default is missing, and so is NaN.
using Value = std::variant<std::monostate, bool, int64_t, double, Time, std::string_view>;

}  // namespace hedgerow
