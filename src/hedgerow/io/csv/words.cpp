#include "hedgerow/io/csv/words.h"

#include <algorithm>

#include "hedgerow/core/text.h"

namespace hedgerow::csv {

std::optional<bool> parse_boolean(std::string_view text) {
  if (text.size() != 4 && text.size() != 5) return std::nullopt;
  const std::string word = lower_case(text);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

Missing missing_word(std::string_view text, std::span<const std::string> chosen) {
  if (text.empty() || std::ranges::count(chosen, text) > 0) return Missing::always;
  if (!chosen.empty() || text.size() > 7) return Missing::no;

  // Na, Nan and Null are names, so among text the case matters.
  constexpr std::string_view usual[] = {"NA",  "N/A",  "n/a",  "#N/A", "<NA>", "NaN",
                                        "nan", "NULL", "null", "\\N",  "?"};
  if (std::ranges::count(usual, text) > 0) return Missing::usually;
  constexpr std::string_view others[] = {"na",   "n/a",     "n.a.",   "nan",   "-nan", "nat",
                                         "null", "(null)",  "none",   "nil",   "-",    "--",
                                         ".",    "missing", "\u2013", "\u2014"};
  return std::ranges::count(others, lower_case(text)) > 0 ? Missing::among_numbers : Missing::no;
}

}  // namespace hedgerow::csv
