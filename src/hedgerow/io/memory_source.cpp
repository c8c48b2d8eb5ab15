#include "hedgerow/io/memory_source.h"

#include <algorithm>
#include <utility>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"

namespace hedgerow {
namespace {

class TableSource : public Source {
 public:
  TableSource(Table table, std::vector<ColumnGroup> groups, std::vector<std::string> identifiers,
              bool has_names)
      : table_(std::move(table)) {
    for (const Field& field : table_.fields) names_.push_back(field.name);
    require_distinct_names(names_, description_);
    for (Batch& batch : table_.batches) {
      for (Column& column : batch.columns) column.settled = true;
    }
    groups_ = std::move(groups);
    identifiers_ = std::move(identifiers);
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

std::shared_ptr<Source> make_source(Table table, bool has_names) {
  return std::make_shared<TableSource>(std::move(table), std::vector<ColumnGroup>(),
                                       std::vector<std::string>(), has_names);
}

class VastSource : public Source {
 public:
  VastSource(SparseRows rows, uint64_t width) : rows_(std::move(rows)) {
    naming_ = Naming::matrix;
    unnamed_width_ = width;
  }

  void scan(Request request, Context& /*context*/, const Sink& sink) const override {
    Table table;
    std::vector<size_t> wanted;
    for (const ColumnRequest& column : request)
      table.fields.push_back({positional_name(wanted.emplace_back(column.index)), Type::real});
    for (size_t first = 0; first < rows_.rows(); first += batch_rows) {
      const Range range{first, std::min(first + batch_rows, rows_.rows())};
      table.batches.push_back(
          {range.size(), rows_.columns(range, wanted, description_), {}, first});
    }
    sink(std::move(table));
  }

  void scan_sparse(Context& /*context*/, const SparseSink& sink) const override {
    SparseRows part;
    for (size_t row = 0; row < rows_.rows(); ++row) {
      for (size_t entry = rows_.starts[row]; entry < rows_.starts[row + 1]; ++entry)
        part.add(rows_.indices[entry], rows_.values[entry]);
      part.end_row();
      if (part.rows() == batch_rows || part.values.size() >= 16 * batch_rows ||
          row + 1 == rows_.rows())
        sink(std::exchange(part, {}));
    }
  }

 private:
  SparseRows rows_;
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
    table.fields.push_back({names.empty() ? positional_name(c) : names[c],
                            columns[c].type,
                            columns[c].nanos_per_tick,
                            {},
                            columns[c].storage == Storage::float32});
    if (columns[c].rows != rows) {
      fail(ErrorKind::data, "column {} has {}, and the first has {}", quote(table.fields[c].name),
           count_of(columns[c].rows, "row"), rows);
    }
    for (Batch& batch : table.batches) {
      batch.columns.push_back(columns[c].slice(batch.first_row, batch.rows));
    }
  }
  return make_source(std::move(table), !names.empty());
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
    table.fields.push_back({.name = positional_name(c),
                            .type = matrix.values.type,
                            .is_single_precision = matrix.values.storage == Storage::float32});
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
  return make_source(std::move(table), false);
}

std::shared_ptr<Source> table_source(Table table, std::vector<ColumnGroup> groups,
                                     std::vector<std::string> identifiers) {
  return std::make_shared<TableSource>(std::move(table), std::move(groups), std::move(identifiers),
                                       true);
}

std::shared_ptr<Source> vast_source(SparseRows rows, uint64_t width) {
  if (width > uint64_t{1} << 32)
    fail(ErrorKind::data, "a matrix may have 2^32 columns at most, not {}", width);
  return std::make_shared<VastSource>(std::move(rows), width);
}

}  // namespace hedgerow
