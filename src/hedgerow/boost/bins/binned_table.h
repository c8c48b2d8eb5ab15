#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "hedgerow/model/binner.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

// The bins of a table of examples, found as they are asked for.
class BinnedTable {
 public:
  // Training rows bring `statistic_bins`, a column for each statistic, in which no row's own label
  // has a part. Without them, statistics are looked up as in scoring.
  BinnedTable(const Examples& examples, const Binner& binner, Context& context,
              const Table* statistic_bins = nullptr);

  const Examples& examples() const { return examples_; }
  std::string describe_unseen() const { return binner_.describe(unseen_); }

  void read(size_t feature, const RowRun& run, std::span<uint32_t> bins) const;

  // The keys of a statistic of `sources`.
  void read_keys(std::span<const uint32_t> sources, const RowRun& run,
                 std::span<int64_t> keys) const {
    binner_.find_keys(sources, examples_.table, codes_, run.batch, run.first, keys);
  }

  // Which of the values that a number's column stores are in `run`.
  Range stored_in(size_t feature, const RowRun& run) const;

  // Calls visit(row, bin) for each of them, counting rows from the run's first.
  template <class Visit>
  void for_each_stored(size_t feature, const RowRun& run, Visit visit) const {
    const Column& column = examples_.table.batches[run.batch].columns[feature];
    const Column values = column.stored();
    std::array<uint32_t, 1024> bins;
    for (Range rest = stored_in(feature, run); rest.size() > 0;) {
      const auto part = std::span(bins).first(std::min(bins.size(), rest.size()));
      binner_.find_bins(feature, values, rest.begin, part);
      for (const uint32_t bin : part) {
        visit(static_cast<uint32_t>((column.sparse ? column.positions[rest.begin] : rest.begin) -
                                    run.first),
              bin);
        ++rest.begin;
      }
    }
  }

 private:
  const Examples& examples_;
  const Binner& binner_;
  const Table* statistic_bins_;
  Binner::Unseen unseen_;
  Binner::CodeLevels codes_;
};

}  // namespace hedgerow
