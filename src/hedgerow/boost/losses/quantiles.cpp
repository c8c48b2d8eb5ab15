#include "hedgerow/boost/losses/quantiles.h"

#include <algorithm>
#include <numeric>

#include "hedgerow/collective/totals.h"

namespace hedgerow {

QuantileSearch::QuantileSearch(size_t sets, double quantile, double weight_unit, Context& context,
                               Collective& collective)
    : quantile_(quantile),
      weight_unit_(weight_unit),
      context_(context),
      collective_(collective),
      prefixes_(sets),
      ranks_(sets),
      counts_(context.threads()) {}

QuantileSearch::Counter QuantileSearch::counter(size_t set) {
  std::vector<int64_t>& counts = counts_[context_.worker()];
  counts.resize(256 * prefixes_.size());
  return {prefixes_[set] << 8, shift_, 1 / weight_unit_, &counts[256 * set]};
}

bool QuantileSearch::advance() {
  const std::vector<int64_t> all = total_counts(counts_, 256 * prefixes_.size(), collective_);
  for (std::vector<int64_t>& counts : counts_) counts.clear();
  for (size_t set = 0; set < prefixes_.size(); ++set) {
    const auto counts = std::span(all).subspan(256 * set, 256);
    if (shift_ == 24) {
      const int64_t total = std::reduce(counts.begin(), counts.end());
      ranks_[set] =
          std::min(static_cast<int64_t>(quantile_ * static_cast<double>(total)), total - 1);
    }
    uint32_t byte = 0;
    while (byte < 255 && ranks_[set] >= counts[byte]) ranks_[set] -= counts[byte++];
    prefixes_[set] = prefixes_[set] << 8 | byte;
  }
  return std::exchange(shift_, shift_ - 8) > 0;
}

float QuantileSearch::result(size_t set) const {
  const uint32_t bits = prefixes_[set];
  return ranks_[set] < 0 ? 0 : std::bit_cast<float>(bits >> 31 != 0 ? bits ^ 1U << 31 : ~bits);
}

}  // namespace hedgerow
