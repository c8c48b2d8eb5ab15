#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "hedgerow/boost/fixed_point.h"
#include "hedgerow/boost/kernels/accumulate.h"
#include "hedgerow/core/buffer.h"
#include "hedgerow/core/range.h"
#include "hedgerow/model/bit_layout.h"

namespace hedgerow {

// The sums of a node's rows in each bin of each feature.
using Histogram = Buffer<Sum>;

// Where each feature's bins lie in a histogram, and how a row's words lead to them.
struct HistogramLayout {
  using Counters = std::vector<std::vector<kernels::Counter>>;  // by word

  HistogramLayout(std::span<const Feature> features, const BitLayout& layout);

  std::span<Sum> of(size_t feature, const Histogram& histogram) const {
    return {histogram.data() + first_bin[feature], bins[feature]};
  }

  const BitLayout& bits;
  std::vector<size_t> first_bin;  // by feature
  std::vector<uint32_t> bins;
  size_t size = 0;
  Counters by_feature;

  // Many rows are first counted group by group, which takes fewer additions, in a scratch table.
  Counters by_group;
  std::vector<Range> group_bins;
  size_t scratch_size = 0;
  size_t scratch_pays_from = 0;  // rows
};

// Recycles histograms, since fresh pages cost more to touch than a small node does to count.
class HistogramPool {
 public:
  explicit HistogramPool(size_t size) : size_(size) {}

  // Its contents are undefined.
  Histogram take();
  void give_back(Histogram& histogram);

 private:
  size_t size_;
  size_t made_ = 0;
  std::mutex mutex_;
  std::vector<Histogram> free_;
};

}  // namespace hedgerow
