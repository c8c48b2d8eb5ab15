#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "hedgerow/boost/kernels/fixed_point.h"
#include "hedgerow/core/buffer.h"
#include "hedgerow/core/range.h"
#include "hedgerow/core/spin_lock.h"
#include "hedgerow/model/binner.h"

namespace hedgerow {

// The sums of a node's rows in each bin of each feature: all the gradients, then all the hessians.
class Histogram {
 public:
  Histogram() = default;
  explicit Histogram(size_t bins);

  bool empty() const { return sums_.empty(); }
  SumPlanes from(size_t bin) const { return {&sums_[bin], &sums_[sums_.size() / 2 + bin]}; }

 private:
  Buffer<int64_t> sums_;
};

// Where each feature's bins lie in a histogram, which is the same on every rank.
struct HistogramLayout {
  struct Place {
    size_t first = 0;
    uint32_t bins = 0;
    // Of a sparse feature, the bin of zero. It is left empty, since its sums are what the others
    // leave. Each bin above it holds the sums from there up, which are one side of a split.
    uint32_t zero_bin = 0;
    // Each bin holds the sums up to and including it. Subtraction keeps that, so only the child
    // that was counted has to add them up.
    bool cumulative = false;

    bool is_sparse() const { return zero_bin != 0; }
  };

  // A feature is sparse if `table`, over all ranks, stores a value for few of its rows.
  HistogramLayout(std::span<const Feature> features, const Binner& binner, const Table& table,
                  Collective& collective);

  // Those of some features, with the padding after them.
  Range bins_of(Range features) const {
    const auto start = [&](size_t f) { return f < places.size() ? places[f].first : size; };
    return {start(features.begin), start(features.end)};
  }

  std::vector<Place> places;  // by feature; a dense one, or a run of sparse ones, starts a vector
  size_t size = 0;
};

// Recycles histograms, since fresh pages cost more to touch than a small node does to count.
class HistogramPool {
 public:
  HistogramPool(size_t size, size_t threads) : size_(size), free_(threads) {}

  // Its contents are undefined. A worker gets back what it gave, which may still be in its cache.
  Histogram take(size_t worker);
  void give_back(Histogram& histogram, size_t worker);

 private:
  size_t size_;
  size_t made_ = 0;
  SpinLock mutex_;
  std::vector<std::vector<Histogram>> free_;
};

}  // namespace hedgerow
