#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hedgerow/model/compiled_model.h"
#include "hedgerow/model/examples.h"
#include "hedgerow/model/row_block.h"

namespace hedgerow {

// One job's scoring of tables, piece by piece.
class TableScorer {
 public:
  TableScorer(const CompiledModel& compiled, Link link, Context& context);

  // Appends a row of outputs for each of `examples`, which are those of the pruned model.
  void score(const Examples& examples, std::vector<double>& scores);

  // Counts, in one message, the unseen levels of all the pieces.
  void report() const;

 private:
  void bin_rows(const Table& table, const Binner::CodeLevels& codes, const RowRun& run,
                RowBlock& block) const;
  void bin_sparse_column(size_t feature, const Column& column, const RowRun& run,
                         RowBlock& block) const;

  const CompiledModel& compiled_;
  Link link_;
  Context& context_;
  Binner::Unseen unseen_;
  std::vector<std::optional<RowBlock>> blocks_;  // by thread
};

}  // namespace hedgerow
