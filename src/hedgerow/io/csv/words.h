// Words with a meaning: true, false, and the spellings of a missing value.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hedgerow::csv {

// true or false, in any case.
std::optional<bool> parse_boolean(std::string_view text);

enum class Missing {
  no,
  among_numbers,  // such as None or -, which among text are levels like any other
  usually,        // such as NA or NULL
  always,
};

// `chosen`, if not empty, replaces the usual spellings.
Missing missing_word(std::string_view text, std::span<const std::string> chosen = {});

}  // namespace hedgerow::csv
