#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hedgerow/core/option.h"

namespace hedgerow {

// What to read, and what a file cannot say for itself. What is unset is worked out from the data.
struct ReadOptions {
  std::string format;
  std::vector<std::string> columns;
  std::vector<std::string> where;
  std::vector<std::string> dataset;
  std::string delimiter;
  std::optional<bool> header;
  std::optional<int64_t> skip_rows;
  std::optional<bool> total_row;
  std::string encoding;
  std::string decimal;
  std::string date_order;
  std::vector<std::string> missing;
  std::vector<std::string> text;

  std::vector<Option> options();
};

}  // namespace hedgerow
