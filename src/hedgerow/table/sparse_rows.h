#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "hedgerow/core/range.h"
#include "hedgerow/table/table.h"

namespace hedgerow {

// A sparse matrix may not be wider than this, since each column has a name and a header.
inline constexpr size_t most_columns = size_t{1} << 24;

// One batch of a sparse matrix, row by row: the form that sparse files take.
struct SparseRows {
  std::vector<size_t> starts = {0};
  std::vector<uint32_t> indices;
  std::vector<double> values;

  size_t rows() const { return starts.size() - 1; }

  void add(uint32_t index, double value) {
    indices.push_back(index);
    values.push_back(value);
  }
  void end_row() { starts.push_back(indices.size()); }
  void append(const SparseRows& more);

  // The columns `wanted` of some rows, which are sparse too. Fails if a row has one of them twice.
  std::vector<Column> columns(Range range, std::span<const size_t> wanted,
                              std::string_view source) const;

  // Some rows as columns, leaving out indices from `width` on.
  SparseRows transposed(Range range, size_t width) const;

  // The entries of numeric columns that are not zero.
  static SparseRows of(std::span<const Column> columns, size_t rows);

  // Sorts entries by row. for_each(emit) must call emit(row, index, value) for each, twice alike.
  template <class ForEach>
  static SparseRows gather(size_t rows, ForEach for_each) {
    SparseRows result{std::vector<size_t>(rows + 1), {}, {}};
    for_each([&](size_t row, size_t /*index*/, double /*value*/) { ++result.starts[row + 1]; });
    // Each row's cursor begins at its start, and so finishes at its end.
    size_t total = 0;
    for (size_t& count : std::span(result.starts).subspan(1)) total += std::exchange(count, total);
    result.indices.resize(total);
    result.values.resize(total);
    for_each([&](size_t row, size_t index, double value) {
      result.indices[result.starts[row + 1]] = static_cast<uint32_t>(index);
      result.values[result.starts[row + 1]++] = value;
    });
    return result;
  }
};

// Calls visitor(row, value) for each value of a numeric column that is not zero.
template <class Visitor>
void for_each_nonzero(const Column& column, Visitor&& visitor) {
  for_each_run<double>(column.stored(), [&](size_t first, std::span<double> values) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != 0)
        visitor(column.sparse ? column.positions[first + i] : first + i, values[i]);
    }
  });
}

}  // namespace hedgerow
