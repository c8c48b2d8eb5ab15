#include "hedgerow/table/sparse_rows.h"

#include <algorithm>

#include "hedgerow/core/error.h"

namespace hedgerow {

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
  SparseRows by_column = transposed(range, wanted.empty() ? 0 : std::ranges::max(wanted) + 1);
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
