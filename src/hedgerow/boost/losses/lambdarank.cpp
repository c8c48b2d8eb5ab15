#include "hedgerow/boost/losses/lambdarank.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "hedgerow/boost/kernels/lambdas.h"
#include "hedgerow/boost/losses/quantiles.h"
#include "hedgerow/core/portable_math.h"
#include "hedgerow/core/sort.h"

namespace hedgerow {

struct LambdaRank::Workspace {
  Buffer<uint64_t> order;
  Buffer<float> columns;
};

LambdaRank::LambdaRank(Groups groups, std::span<const double> labels, size_t cut_off,
                       Context& context)
    : groups_(std::move(groups)),
      spans_(groups_.spans()),
      top_(cut_off + 20),
      context_(context),
      gains_(context.memory().allocate<float>(labels.size())),
      workspaces_(context.threads()) {
  context.parallel_for(spans_.size(), [&](size_t s) {
    std::vector<double> gains;
    for (size_t group = spans_[s].begin; group < spans_[s].end; ++group) {
      gains.clear();
      for (const uint64_t row : groups_[group]) gains.push_back(relevance_gain(labels[row]));
      const double ideal = ideal_gain(gains, top_);
      for (const uint64_t row : groups_[group])
        gains_[row] = ideal > 0 ? static_cast<float>(relevance_gain(labels[row]) / ideal) : 0;
    }
  });
  for (size_t group = 0; group < groups_.size(); ++group) {
    while (discounts_.size() < groups_[group].size())
      discounts_.push_back(static_cast<float>(rank_discount(discounts_.size())));
  }
}

LambdaRank::~LambdaRank() = default;

void LambdaRank::derive(const float* scores, Derivatives* derivatives) {
  context_.parallel_for(spans_.size(), [&](size_t s) {
    for (size_t group = spans_[s].begin; group < spans_[s].end; ++group)
      derive_group(groups_[group], scores, derivatives, workspaces_[context_.worker()]);
  });
}

void LambdaRank::derive_group(std::span<const uint64_t> rows, const float* scores,
                              Derivatives* derivatives, Workspace& space) const {
  const size_t count = rows.size();
  uint64_t* order = space.order.ensure(count);
  for (size_t i = 0; i < count; ++i) order[i] = uint64_t{~sortable_bits(scores[rows[i]])} << 32 | i;
  sort_keys({order, count});
  const auto row_at = [&](size_t rank) { return rows[static_cast<uint32_t>(order[rank])]; };

  const size_t padded =
      (count + kernels::lambda_lanes - 1) / kernels::lambda_lanes * kernels::lambda_lanes;
  const auto column = [first = space.columns.ensure(8 * padded), padded](size_t c) {
    return first + c * padded;
  };
  for (size_t rank = 0; rank < padded; ++rank) {
    const uint64_t row = row_at(std::min(rank, count - 1));
    column(0)[rank] = scores[row];
    column(1)[rank] = gains_[row];
    column(2)[rank] = rank < count ? discounts_[rank] : 1;
  }
  const kernels::RankedRows ranked{padded,    column(0), column(1), column(2), column(3),
                                   column(4), column(5), column(6), column(7)};
  const double pull = kernels::add_lambdas(ranked, std::min(top_, count),
                                           ranked.scores[0] != ranked.scores[count - 1]);

  // A group with many pairs out of order counts for more, but only by their logarithm.
  const auto scale =
      static_cast<float>(pull > 1e-9 ? portable::log(1 + pull) / pull * std::numbers::log2e : 1);
  for (size_t rank = 0; rank < count; ++rank)
    derivatives[row_at(rank)] = {scale * ranked.gradients[rank], scale * ranked.hessians[rank]};
}

}  // namespace hedgerow
