#include "hedgerow/boost/bins/binned_table.h"

#include <vector>

namespace hedgerow {

BinnedTable::BinnedTable(const Examples& examples, const Binner& binner, Context& context,
                         const Table* statistic_bins)
    : examples_(examples), binner_(binner), statistic_bins_(statistic_bins) {
  codes_ = binner.map_codes(examples.table, unseen_, context);
}

void BinnedTable::read(size_t feature, const RowRun& run, std::span<uint32_t> bins) const {
  if (feature < examples_.features || statistic_bins_ == nullptr ||
      statistic_bins_->batches.empty()) {
    binner_.find_bins(feature, examples_.table, codes_, run.batch, run.first, bins);
    return;
  }
  const Column& column = statistic_bins_->batches[run.batch].columns[feature - examples_.features];
  std::copy_n(reinterpret_cast<const uint8_t*>(column.data) + run.first, bins.size(), bins.begin());
}

Range BinnedTable::stored_in(size_t feature, const RowRun& run) const {
  const Column& column = examples_.table.batches[run.batch].columns[feature];
  if (!column.sparse) return {run.first, run.first + run.count};
  if (run.count == column.rows) return {0, column.positions.size()};
  const auto before = [&](size_t row) -> size_t {
    return std::ranges::lower_bound(column.positions, row) - column.positions.begin();
  };
  return {before(run.first), before(run.first + run.count)};
}

}  // namespace hedgerow
