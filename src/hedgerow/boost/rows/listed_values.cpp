#include "hedgerow/boost/rows/listed_values.h"

#include <algorithm>
#include <numeric>

#include "hedgerow/core/error.h"

namespace hedgerow {

ListedValues::ListedValues(const BinnedTable& table, std::span<const RowRun> runs,
                           const RowLayout& layout, MemoryBudget& budget) {
  size_t row_count = 0;
  size_t most = 0;
  for (const RowRun& run : runs) {
    row_count += run.count;
    for (const uint32_t feature : layout.listed_features)
      most += table.stored_in(feature, run).size();
  }
  if (most > UINT32_MAX || layout.histogram.size > INT32_MAX)
    fail(ErrorKind::data, "the sparse features have over 2^31 bins, or 2^32 values in {} rows",
         row_count);
  rows = budget.allocate<uint32_t>(most);
  bin_starts = budget.allocate<uint32_t>(layout.histogram.size + 1);
  row_starts = budget.allocate<uint32_t>(row_count + 1);
  std::ranges::fill(row_starts, 0);

  // Each feature's values are sorted by bin as they come.
  std::vector<std::pair<uint32_t, uint32_t>> found;
  std::vector<uint32_t> cursors;
  uint32_t count = 0;
  size_t next_bin = 0;
  for (const uint32_t feature : layout.listed_features) {
    const HistogramLayout::Place& place = layout.histogram.places[feature];
    found.clear();
    cursors.assign(place.bins, 0);
    uint32_t first_row = 0;
    for (const RowRun& run : runs) {
      table.for_each_stored(feature, run, [&](uint32_t row, uint32_t bin) {
        if (bin == place.zero_bin) return;
        found.emplace_back(first_row + row, bin);
        ++cursors[bin];
        ++row_starts[first_row + row + 1];
      });
      first_row += run.count;
    }
    while (next_bin < place.first) bin_starts[next_bin++] = count;
    for (uint32_t& cursor : cursors) count += std::exchange(cursor, bin_starts[next_bin++] = count);
    for (const auto& [row, bin] : found) rows[cursors[bin]++] = row;
  }
  std::fill(&bin_starts[next_bin], bin_starts.end(), count);

  // Each row's cursor begins at its start, and so finishes at its end.
  bins = budget.allocate<uint32_t>(count);
  std::exclusive_scan(&row_starts[1], row_starts.end(), &row_starts[1], 0U);
  for (const uint32_t feature : layout.listed_features) {
    const HistogramLayout::Place& place = layout.histogram.places[feature];
    for (size_t bin = place.first; bin < place.first + place.bins; ++bin) {
      const size_t name =
          bin == place.first + place.zero_bin + 1 ? layout.histogram.size + feature : bin;
      for (const uint32_t row : Range{bin_starts[bin], bin_starts[bin + 1]}.of(rows))
        bins[row_starts[row + 1]++] = name;
    }
  }
}

}  // namespace hedgerow
