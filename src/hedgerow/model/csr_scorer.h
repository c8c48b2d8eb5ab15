#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hedgerow/model/compiled_model.h"
#include "hedgerow/model/predictor.h"

namespace hedgerow {

// Scores a sparse matrix row by row as it is stored, at no cost for the columns that go unused.
class CsrScorer {
 public:
  // `width` is the number of the whole model's inputs.
  CsrScorer(const CompiledModel& compiled, size_t width);

  // See Predictor::try_predict.
  std::optional<std::vector<double>> score(const CsrMatrix& matrix, Link link,
                                           Context& context) const;

 private:
  static constexpr uint32_t unused = UINT32_MAX;

  struct Room;

  bool bin_rows(const CsrMatrix& matrix, Range rows, Room& room) const;

  const CompiledModel& compiled_;
  bool is_plain_ = true;            // each feature is a numeric column of its own, as it stands
  std::vector<uint32_t> features_;  // by column
};

}  // namespace hedgerow
