#include "hedgerow/table/sparse_rows.h"

#include <algorithm>
#include <unordered_map>

#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

// For a few columns of a vast matrix, where even a counter for each would be too much.
std::vector<Column> renumbered_columns(const SparseRows& rows, Range range,
                                       std::span<const size_t> wanted, std::string_view source) {
  std::unordered_map<size_t, size_t> number_of;
  std::vector<size_t> numbers;
  for (const size_t index : wanted)
    numbers.push_back(number_of.emplace(index, number_of.size()).first->second);
  SparseRows few;
  for (size_t row = range.begin; row < range.end; ++row, few.end_row()) {
    for (size_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      if (const auto found = number_of.find(rows.indices[entry]); found != number_of.end())
        few.add(found->second, rows.values[entry]);
    }
  }
  return few.columns({0, range.size()}, numbers, source);
}

}  // namespace

void SparseRows::append(const SparseRows& more) {
  for (const size_t end : std::span(more.starts).subspan(1)) starts.push_back(indices.size() + end);
  indices.insert(indices.end(), more.indices.begin(), more.indices.end());
  values.insert(values.end(), more.values.begin(), more.values.end());
}

SparseRows SparseRows::of(std::span<const Column> columns, size_t rows) {
  return gather(rows, [&](auto emit) {
    for (size_t c = 0; c < columns.size(); ++c)
      for_each_nonzero(columns[c], [&](size_t row, double value) { emit(row, c, value); });
  });
}

SparseRows SparseRows::transposed(Range range, size_t width) const {
  return gather(width, [&](auto emit) {
    for (size_t row = range.begin; row < range.end; ++row) {
      for (size_t entry = starts[row]; entry < starts[row + 1]; ++entry) {
        if (indices[entry] < width) emit(indices[entry], row - range.begin, values[entry]);
      }
    }
  });
}

std::vector<Column> SparseRows::columns(Range range, std::span<const size_t> wanted,
                                        std::string_view source) const {
  const size_t width = wanted.empty() ? 0 : std::ranges::max(wanted) + 1;
  if (width > most_columns) return renumbered_columns(*this, range, wanted, source);
  SparseRows by_column = transposed(range, width);
  const auto memory = std::make_shared<std::pair<std::vector<uint32_t>, Column>>(
      std::move(by_column.indices), Column::from_reals(by_column.values));
  std::vector<Column> result;
  result.reserve(wanted.size());
  for (const size_t index : wanted) {
    const size_t first = by_column.starts[index];
    const auto positions =
        std::span(memory->first).subspan(first, by_column.starts[index + 1] - first);
    if (std::ranges::adjacent_find(positions) != positions.end())
      fail(ErrorKind::data, "{} has the index {} twice in one row", source, index);
    result.push_back(
        memory->second.slice(first, positions.size()).scattered(positions, range.size(), memory));
  }
  return result;
}

}  // namespace hedgerow
