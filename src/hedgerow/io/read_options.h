#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hedgerow/core/option.h"

namespace hedgerow {

// What a file cannot say for itself. Whatever is left unset is worked out from the data.
struct ReadOptions {
  std::string delimiter;
  std::optional<bool> header;
  std::optional<int64_t> skip_rows;
  std::string encoding;
  std::string decimal;
  std::string date_order;
  std::vector<std::string> missing;
  std::vector<std::string> text;

  std::vector<Option> options() {
    return {
        {"delimiter", &delimiter, "CSV: the character between cells, or 'tab'"},
        {"header", &header, "CSV: whether the first row names the columns"},
        {"skip_rows", &skip_rows, "CSV: the number of lines above the table", 0},
        {"encoding", &encoding, "CSV: the text encoding, if not UTF-8, such as cp1252 or utf-16"},
        {.name = "decimal",
         .target = &decimal,
         .help = "CSV: the decimal mark",
         .choices = {".", ","}},
        {.name = "date_order",
         .target = &date_order,
         .help = "CSV: whether 01/02/2024 has the day or the month first",
         .choices = {"dmy", "mdy"}},
        {"missing", &missing, "CSV: the words that mean missing, in place of the usual ones"},
        {"text", &text, "CSV: columns to keep as text, whatever they look like"},
    };
  }
};

}  // namespace hedgerow
