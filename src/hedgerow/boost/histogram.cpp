#include "hedgerow/boost/histogram.h"

#include <utility>

#include "hedgerow/core/resources.h"

namespace hedgerow {
namespace {

// Tables that start a multiple of 4 KB apart make loads wait for unrelated stores.
size_t padded(size_t bins) { return bins < 128 ? bins : bins + 8; }

}  // namespace

HistogramLayout::HistogramLayout(std::span<const Feature> features, const BitLayout& layout)
    : bits(layout), by_feature(layout.words), by_group(layout.words) {
  for (size_t f = 0; f < features.size(); ++f) {
    const BitField field = bits.fields[f];
    by_feature[field.word].push_back({field.shift, field.mask(), size});
    first_bin.push_back(size);
    size += padded(bins.emplace_back(features[f].bins()));
  }
  size_t flush_cost = 0;
  for (const BitLayout::Group& group : bits.groups) {
    const uint32_t top = group.features.back();
    const size_t used = size_t{bins[top]} << (bits.fields[top].shift - group.field.shift);
    by_group[group.field.word].push_back({group.field.shift, group.field.mask(), scratch_size});
    group_bins.push_back({scratch_size, scratch_size + used});
    scratch_size += padded(used);
    flush_cost += used * group.features.size();
  }
  scratch_pays_from = 6 * flush_cost / features.size();
}

Histogram HistogramPool::take() {
  const std::scoped_lock lock(mutex_);
  if (free_.empty()) {
    require_memory(static_cast<double>(++made_ * size_ * sizeof(Sum)),
                   "the histograms of the open nodes");
    return Histogram(size_);
  }
  Histogram histogram = std::move(free_.back());
  free_.pop_back();
  return histogram;
}

void HistogramPool::give_back(Histogram& histogram) {
  if (histogram.empty()) return;
  const std::scoped_lock lock(mutex_);
  free_.push_back(std::exchange(histogram, {}));
}

}  // namespace hedgerow
