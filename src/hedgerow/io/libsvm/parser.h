// Lines of the form: label [qid:N] index:value index:value ... [# comment]
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hedgerow/table/sparse_rows.h"

namespace hedgerow::libsvm {

struct Block {
  std::vector<double> labels;
  std::vector<int64_t> queries;  // missing for a row without one
  SparseRows features;
  uint64_t lines = 0;
};

// Throws csv::LineError.
Block parse(std::string_view text);

// Whether the start of a file has rows of this form.
bool resembles(std::string_view head);

}  // namespace hedgerow::libsvm
