#include "hedgerow/boost/trees/sampler.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <numeric>

#include "hedgerow/boost/kernels/draw.h"
#include "hedgerow/boost/rows/partition.h"
#include "hedgerow/collective/totals.h"
#include "hedgerow/core/hash.h"

namespace hedgerow {
namespace {

constexpr size_t chunk_rows = 2048;
constexpr int coarse_shift = 19;  // leaves a float its exponent and four bits

// No row's weight is raised by more than the inverse of this.
float least_chance(const Parameters& parameters) {
  return static_cast<float>(parameters.row_sample / 4);
}

}  // namespace

Sampler::Sampler(Rows& rows, const Objective& objective, const Parameters& parameters,
                 Context& context, Collective& collective)
    : rows_(rows),
      objective_(objective),
      parameters_(parameters),
      context_(context),
      collective_(collective),
      by_gradient_(parameters.sample_by == "gradient") {
  const std::vector<uint64_t> by_rank = collective.concatenate(std::vector<uint64_t>{rows.size()});
  rows_before_ =
      std::reduce(by_rank.begin(), by_rank.begin() + static_cast<ptrdiff_t>(collective.rank()));
  if (!by_gradient_) return;
  own_weights_ = context.memory().allocate<float>(rows.size());
  rows.visit_all([&](size_t /*index*/, const Shard& shard) {
    shard.for_each_position({0, shard.rows()}, [&](size_t row, size_t position) {
      own_weights_[position] = shard.weights()[row];
    });
  });
}

// Calls visit(rows, sizes), with the sizes of their weighted gradients if those are wanted.
template <class Visit>
void Sampler::for_each_chunk(const Shard& shard, Visit visit) const {
  std::array<float, chunk_rows> sizes;
  std::array<float, chunk_rows> hessians;
  for (size_t first = 0; first < shard.rows(); first += chunk_rows) {
    const Range range{first, std::min(first + chunk_rows, shard.rows())};
    if (by_gradient_) {
      objective_.derive(shard.states(first), range.size(), sizes.data(), hessians.data());
      for (size_t i = 0; i < range.size(); ++i)
        sizes[i] = std::abs(sizes[i]) * shard.weights()[first + i];
    }
    visit(range, std::span(sizes).first(range.size()));
  }
}

// The size of gradient from which a row is sure to be chosen, such that chances in proportion
// below it give the share that was asked for (Ibragimov and Gusev, 2019).
float Sampler::certain_from() {
  constexpr size_t buckets = size_t{1} << (31 - coarse_shift);
  std::vector by_thread(context_.threads(), std::vector<int64_t>(buckets));
  rows_.visit_all([&](size_t /*index*/, const Shard& shard) {
    objective_.load(shard, {0, shard.rows()});
    shard.for_each_position({0, shard.rows()},
                            [weights = shard.weights(), own = own_weights_.data()](
                                size_t row, size_t position) { weights[row] = own[position]; });
    for_each_chunk(shard, [counts = by_thread[context_.worker()].data()](Range /*rows*/,
                                                                         std::span<float> sizes) {
      for (const float size : sizes)
        ++counts[std::bit_cast<uint32_t>(size) >> coarse_shift & (buckets - 1)];
    });
  });
  const std::vector<int64_t> counts = total_counts(by_thread, buckets, collective_);

  const double wanted =
      parameters_.row_sample * static_cast<double>(std::reduce(counts.begin(), counts.end()));
  const auto is_too_generous = [&](uint32_t bits) {
    double expected = 0;
    for (uint32_t bucket = 0; bucket < buckets; ++bucket) {
      if (counts[bucket] == 0) continue;
      const auto size = std::bit_cast<float>((2 * bucket + 1) << (coarse_shift - 1));
      expected += static_cast<double>(counts[bucket]) *
                  std::clamp(size / std::bit_cast<float>(bits), least_chance(parameters_), 1.0F);
    }
    return expected > wanted;
  };
  uint32_t bits = 0;
  for (uint32_t bit = 1U << 30; bit >= 1U << 16; bit /= 2)
    bits += is_too_generous(bits + bit) ? bit : 0;
  return std::max(std::bit_cast<float>(bits), FLT_MIN);
}

std::vector<Range> Sampler::draw(uint64_t tree) {
  const float certain = by_gradient_ ? certain_from() : 0;
  const float least = least_chance(parameters_);
  const RowLayout& layout = rows_.layout();
  const uint64_t first_ticket =
      hash_combine(hash_combine(3, parameters_.seed), tree) + rows_before_;
  std::vector<Range> chosen(rows_.shards());
  rows_.visit_all([&](size_t index, const Shard& shard) {
    for_each_chunk(shard, [&](Range range, std::span<float> chances) {
      if (by_gradient_) {
        for (size_t i = 0; i < chances.size(); ++i) {
          chances[i] = std::max(least, std::min(1.0F, chances[i] / certain));
          shard.weights()[range.begin + i] /= chances[i];
        }
      } else {
        std::ranges::fill(chances, static_cast<float>(parameters_.row_sample));
      }
      kernels::draw(shard.bins().word(layout.id.word) + range.begin, chances.data(), range.size(),
                    {layout.id, layout.sampled, first_ticket + shard.positions().begin});
    });
    chosen[index].end = Partition(shard, {0, shard.rows()}, Cut({layout.sampled, 1, 1})).finish();
  });
  return chosen;
}

}  // namespace hedgerow
