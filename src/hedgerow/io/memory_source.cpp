#include "hedgerow/io/memory_source.h"

#include <algorithm>
#include <utility>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"

namespace hedgerow {
namespace {

class TableSource : public Source {
 public:
  TableSource(Table table, bool has_names) : table_(std::move(table)) {
    for (const Field& field : table_.fields) names_.push_back(field.name);
    require_distinct_names(names_, description_);
    if (has_names) return;
    naming_ = Naming::matrix;
    groups_.push_back({"x", {0, names_.size()}});
  }

  void scan(Request request, Context& /*context*/, const Sink& sink) const override {
    sink(select_columns(table_, request));
  }

 private:
  Table table_;
};

std::vector<Batch> empty_batches(uint64_t rows) {
  std::vector<Batch> batches;
  for (uint64_t first = 0; first < rows; first += batch_rows) {
    batches.push_back({std::min<size_t>(batch_rows, rows - first), {}, {}, first});
  }
  return batches;
}

}  // namespace

std::shared_ptr<Source> columns_source(const std::vector<Column>& columns,
                                       std::vector<std::string> names) {
  const size_t rows = columns.empty() ? 0 : columns.front().rows;
  if (!names.empty() && names.size() != columns.size()) {
    fail(ErrorKind::usage, "{} for {}", count_of(names.size(), "name"),
         count_of(columns.size(), "column"));
  }
  Table table{{}, empty_batches(rows)};
  for (size_t c = 0; c < columns.size(); ++c) {
    table.fields.push_back({names.empty() ? positional_name(c) : names[c], columns[c].type});
    if (columns[c].rows != rows) {
      fail(ErrorKind::data, "column {} has {}, and the first has {}", quote(table.fields[c].name),
           count_of(columns[c].rows, "row"), rows);
    }
    for (Batch& batch : table.batches) {
      batch.columns.push_back(columns[c].slice(batch.first_row, batch.rows));
    }
  }
  return std::make_shared<TableSource>(std::move(table), !names.empty());
}

std::shared_ptr<Source> sparse_source(const CscMatrix& matrix) {
  struct Memory {
    std::vector<uint32_t> positions;
    std::shared_ptr<const void> values;
  };
  const auto memory = std::make_shared<Memory>();
  memory->values = matrix.values.owner;
  memory->positions.reserve(matrix.row_indices.size());
  for (const int64_t row : matrix.row_indices) memory->positions.push_back(row % batch_rows);

  Table table{{}, empty_batches(matrix.rows)};
  for (size_t c = 0; c + 1 < matrix.column_starts.size(); ++c) {
    table.fields.push_back({positional_name(c), matrix.values.type});
    auto begin = matrix.row_indices.begin() + matrix.column_starts[c];
    const auto column_end = matrix.row_indices.begin() + matrix.column_starts[c + 1];
    for (Batch& batch : table.batches) {
      const auto end =
          std::lower_bound(begin, column_end, static_cast<int64_t>(batch.first_row + batch.rows));
      const size_t first = begin - matrix.row_indices.begin();
      const auto positions = std::span(memory->positions).subspan(first, end - begin);
      batch.columns.push_back(
          matrix.values.slice(first, positions.size()).scattered(positions, batch.rows, memory));
      begin = end;
    }
  }
  return std::make_shared<TableSource>(std::move(table), false);
}

}  // namespace hedgerow
