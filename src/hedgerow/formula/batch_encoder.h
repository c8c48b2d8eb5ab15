#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "hedgerow/formula/encoder.h"
#include "hedgerow/table/sparse_rows.h"

namespace hedgerow {

// What encoding any batch needs, worked out once. The encoder must outlive it.
struct EncodingPlan {
  explicit EncodingPlan(const Encoder& fitted);

  struct Part {
    Factor factor;
    size_t level_count = 0;  // zero for a number
    Interner levels;
  };

  const Encoder& encoder;
  std::vector<Part> parts;                 // each factor once
  std::vector<std::vector<size_t>> terms;  // as positions in `parts`
  std::vector<Encoder::Block> blocks;
  Interner label_levels;
};

// One batch with its levels looked up and its invalid rows dealt with.
class BatchEncoder {
 public:
  // If `labelled`, the batch's last column is the label's.
  BatchEncoder(const EncodingPlan& plan, const FactorReader& reader, const Batch& batch,
               bool labelled);

  size_t rows() const { return rows_; }
  const Column& column(size_t part) const { return columns_[part]; }
  const Column& labels() const { return columns_.back(); }

  // Calls emit(row, column, value) for each entry that is not zero, term by term.
  template <class Emit>
  void for_each_entry(Emit emit) const {
    std::vector<int64_t> offsets;
    std::vector<double> values;
    for (size_t t = 0; t < plan_->terms.size(); ++t) {
      const auto [first, width] = plan_->blocks[t];
      const std::vector<size_t>& term = plan_->terms[t];
      if (term.size() > 1) {
        multiply(term, offsets, values);
        for (size_t row = 0; row < rows_; ++row) {
          if (values[row] != 0) emit(row, first + offsets[row], values[row]);
        }
      } else if (plan_->parts[term[0]].level_count == 0) {
        for_each_nonzero(columns_[term[0]], [&, column = first](size_t row, double value) {
          emit(row, column, value);
        });
      } else {
        for_each_run<int64_t>(columns_[term[0]], [&, start = first, kept = width](
                                                     size_t row, std::span<int64_t> levels) {
          for (const size_t level : levels) {
            if (level < kept) emit(row, start + level, 1.0);
            ++row;
          }
        });
      }
    }
  }

 private:
  void multiply(std::span<const size_t> term, std::vector<int64_t>& offsets,
                std::vector<double>& values) const;

  const EncodingPlan* plan_;
  size_t rows_;
  std::vector<Column> columns_;  // by part: a number, or the position of a level; then any label
};

using BatchEncoders = std::vector<std::optional<BatchEncoder>>;

bool has_label(const Encoder& encoder, const Dataset& data);

// The inputs, and then the label if the data has it.
std::vector<ColumnRequest> request_to_encode(const Encoder& encoder, const Dataset& data);

// `table` has those columns.
BatchEncoders encode_batches(const EncodingPlan& plan, const Table& table, std::string_view source,
                             Context& context);

}  // namespace hedgerow
