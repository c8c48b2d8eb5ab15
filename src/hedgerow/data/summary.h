#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hedgerow/data/dataset.h"
#include "hedgerow/data/levels.h"

namespace hedgerow {

struct ColumnSummary {
  Field field;
  uint64_t missing = 0;
  std::string least;  // for numbers, booleans and times
  std::string greatest;
  uint64_t levels = 0;  // for text
  std::vector<Level> commonest;
};

struct Summary {
  uint64_t rows = 0;
  std::vector<std::string> notes;
  std::vector<ColumnSummary> columns;
};

Summary summarise(const Dataset& data, Context& context);

}  // namespace hedgerow
