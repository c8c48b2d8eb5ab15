#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/table/column.h"

namespace hedgerow {

// A comparison of a column with a constant, such as year>=2020. A missing value never passes.
class Condition {
 public:
  explicit Condition(std::string_view text);

  const std::string& column() const { return column_; }

  // Whether each row passes.
  std::vector<bool> test(const Column& column) const;

  // Whether some value from `least` to `greatest`, each a column of one row, could pass.
  bool admits(const Column& least, const Column& greatest) const;

 private:
  // For each row, -1, 0 or 1 as it is below, at or above the constant.
  std::vector<std::optional<int>> compare(const Column& column) const;

  std::string column_;
  std::string constant_;
  bool passes_[3] = {};  // by that sign, plus one
};

}  // namespace hedgerow
