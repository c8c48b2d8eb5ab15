#pragma once

#include <cstdint>
#include <span>

#include "hedgerow/boost/bins/binned_table.h"
#include "hedgerow/boost/rows/row_layout.h"
#include "hedgerow/core/buffer.h"

namespace hedgerow {

// The values of one shard's sparse features that are in no slot, as bins of the histogram. They
// stay put while the rows move, and are found by the rows' ids.
struct ListedValues {
  ListedValues() = default;
  ListedValues(const BinnedTable& table, std::span<const RowRun> runs, const RowLayout& layout,
               MemoryBudget& budget);

  bool empty() const { return bins.empty(); }

  // For counting: row r has bins[row_starts[r]] up to the next row's start. The first bin
  // above zero has most values, so it is named by the histogram's size plus its feature: such
  // bins lie together, and stay in cache.
  Buffer<uint32_t> row_starts;
  Buffer<uint32_t> bins;

  // For splitting: likewise the rows that have each bin.
  Buffer<uint32_t> bin_starts;
  Buffer<uint32_t> rows;
};

}  // namespace hedgerow
