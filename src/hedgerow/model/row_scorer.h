#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hedgerow/model/compiled_model.h"
#include "hedgerow/model/value.h"

namespace hedgerow {

// Scores single rows straight from their values. A row that it cannot take as it is, such as one
// with a fault, is scored as a table of one row, so the results and the errors are the same.
class RowScorer {
 public:
  explicit RowScorer(const CompiledModel& compiled);

  // `Cell` is Value or double. There is one for each input of the whole model.
  template <class Cell>
  void score(std::span<const Cell> row, Link link, std::span<double> out,
             const Observer& observer) const;

 private:
  struct Operand {
    uint32_t position = 0;
    Kind kind = Kind::unknown;
    bool is_log = false;
  };

  // A feature that is a numeric input as it stands, as most are.
  struct Number {
    uint32_t feature = 0;
    uint32_t position = 0;
    Domain domain = Domain::real;
  };

  template <class Cell>
  class Reader;

  const CompiledModel& compiled_;
  std::vector<Operand> operands_;
  std::vector<Range> terms_;  // of operands, for each feature that is not a statistic
  Range offsets_;
  std::vector<Number> numbers_;
  std::vector<uint32_t> others_;  // the rest of those features
};

}  // namespace hedgerow
