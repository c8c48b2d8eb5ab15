#include "hedgerow/boost/rows/histogram.h"

#include <algorithm>
#include <utility>

#include "hedgerow/core/resources.h"

namespace hedgerow {

Histogram::Histogram(size_t bins) : sums_(2 * bins) { std::ranges::fill(sums_, 0); }

HistogramLayout::HistogramLayout(std::span<const Feature> features, const Binner& binner,
                                 const Table& table, Collective& collective) {
  // Below this share of the rows, visiting the values costs less than a field in every row does.
  constexpr int64_t sparse_ratio = 5;
  std::vector<int64_t> excess(features.size());
  for (const Batch& batch : table.batches) {
    for (size_t f = 0; f < features.size() && !features[f].is_statistic(); ++f) {
      const Column& column = batch.columns[f];
      excess[f] += sparse_ratio *
                       static_cast<int64_t>(column.sparse ? column.positions.size() : column.rows) -
                   static_cast<int64_t>(column.rows);
    }
  }
  collective.sum(excess);

  for (size_t f = 0; f < features.size(); ++f) {
    const bool sparse = excess[f] < 0 && !features[f].categorical;
    if (f > 0 && !(sparse && places.back().is_sparse())) size = whole_vectors(size);
    // Tables that start a multiple of 4 KB apart make loads wait for unrelated stores.
    if (f > 0 && !places.back().is_sparse() && places.back().bins >= 128) size += vector_bins;
    places.push_back({size, features[f].bins(), sparse ? binner.bin_of_key(f, 0) : 0,
                      !sparse && !features[f].categorical});
    size += places.back().bins;
  }
  size = whole_vectors(size);
}

Histogram HistogramPool::take(size_t worker) {
  {
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i < free_.size(); ++i) {
      std::vector<Histogram>& free = free_[(worker + i) % free_.size()];
      if (free.empty()) continue;
      Histogram histogram = std::move(free.back());
      free.pop_back();
      return histogram;
    }
    require_memory(static_cast<double>(++made_ * size_ * sizeof(Sum)),
                   "the histograms of the open nodes");
  }
  return Histogram(size_);
}

void HistogramPool::give_back(Histogram& histogram, size_t worker) {
  if (histogram.empty()) return;
  const std::scoped_lock lock(mutex_);
  free_[worker].push_back(std::exchange(histogram, {}));
}

}  // namespace hedgerow
