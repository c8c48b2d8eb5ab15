#include "hedgerow/explain/shap_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/explain/shap_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Move = ShapPlan::Move;

HWY_INLINE uint64_t rows_going_left(const ShapPlan::Split& split, const uint32_t* bits,
                                    const uint32_t* bins) {
  const hn::CappedTag<uint32_t, shap_rows> d;
  const hn::RebindToSigned<decltype(d)> indices;
  uint64_t rows = 0;
  for (size_t row = 0; row < shap_rows; row += hn::Lanes(d)) {
    const auto place = hn::Load(d, bins + row) - hn::Set(d, split.first);
    auto left = place < hn::Set(d, split.count);
    if (split.members != 0) {
      const auto word = hn::IfThenElseZero(left, hn::ShiftRight<5>(place));
      const auto members = hn::GatherIndex(d, bits + split.members, hn::BitCast(indices, word));
      left = hn::And(left, hn::TestBit(members >> (place & hn::Set(d, 31)), hn::Set(d, 1)));
    }
    uint64_t lanes = 0;
    hn::StoreMaskBits(d, left, reinterpret_cast<uint8_t*>(&lanes));
    rows |= lanes << row;
  }
  return rows;
}

// Each depth of the walk has, for every point and row, the product so far and the leaves' sum.
template <Move move>
HWY_INLINE void take_step(const ShapPlan::Step& step, const ShapPlan::Constants* HWY_RESTRICT at,
                          size_t points, const uint64_t* followers, double* HWY_RESTRICT levels,
                          double* HWY_RESTRICT credits) {
  const hn::CappedTag<double, shap_rows> d;
  const size_t size = points * shap_rows;
  double* const products = levels + 2 * size * step.depth;
  double* const sums = products + size;
  double* const products_below = sums + size;
  double* const sums_below = products_below + size;
  const auto unchanged = hn::Set(d, step.unchanged);
  const uint64_t on_path_rows = followers[step.earlier];
  const uint64_t following_rows = followers[step.edge];

  for (size_t row = 0; row < shap_rows; row += hn::Lanes(d)) {
    const auto lanes_of = [&](uint64_t rows) HWY_ATTR {
      rows >>= row;
      return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&rows));
    };
    const auto on_path = lanes_of(on_path_rows);
    const auto following = lanes_of(following_rows);
    const auto pick = [&](double if_following, double if_straying) HWY_ATTR {
      return hn::IfThenElse(following, hn::Set(d, if_following), hn::Set(d, if_straying));
    };
    auto credit = hn::Zero(d);
    for (size_t q = 0, i = row * points; q < points; ++q, i += hn::Lanes(d)) {
      const auto value = hn::Load(d, (move == Move::ascend ? sums_below : products) + i);
      const auto factor =
          hn::IfThenElse(on_path, pick(at[q].factor_following, at[q].factor_straying), unchanged);
      if constexpr (move == Move::descend) {
        hn::Store(value * factor, d, products_below + i);
        hn::Store(hn::Zero(d), d, sums_below + i);
      } else {
        const auto leaves = move == Move::collect ? value * factor : value;
        hn::Store(hn::Load(d, sums + i) + leaves, d, sums + i);
        credit += value * pick(at[q].credit_following, at[q].credit_straying);
      }
    }
    if constexpr (move != Move::descend) {
      double* const total = credits + step.feature * shap_rows + row;
      hn::Store(hn::Load(d, total) + hn::IfThenElseZero(on_path, credit), d, total);
    }
  }
}

void walk(const ShapPlan& plan, const uint32_t* bins, uint64_t* followers, double* levels,
          double* credits) {
  for (const ShapPlan::Split& split : plan.splits) {
    const uint64_t left =
        rows_going_left(split, plan.bits.data(), bins + split.feature * shap_rows);
    followers[split.left] = followers[split.earlier] & left;
    followers[split.left + 1] = followers[split.earlier] & ~left;
  }
  const ShapPlan::Constants* constants = plan.constants.data();
  const size_t points = plan.points;
  for (const ShapPlan::Step& step : plan.steps) {
    if (step.move == Move::descend) {
      take_step<Move::descend>(step, constants, points, followers, levels, credits);
    } else if (step.move == Move::collect) {
      take_step<Move::collect>(step, constants, points, followers, levels, credits);
    } else {
      take_step<Move::ascend>(step, constants, points, followers, levels, credits);
    }
    constants += points;
  }
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(walk);

void add_shap(const ShapPlan& plan, const uint32_t* bins, double* credits, ShapScratch& scratch) {
  if (plan.splits.empty()) return;
  uint64_t* followers = scratch.followers.ensure(2 * plan.splits.size() + 1);
  followers[0] = ~uint64_t{0};
  const size_t size = plan.points * shap_rows;
  double* levels = scratch.levels.ensure(2 * size * (plan.depth + 1));
  std::fill_n(std::fill_n(levels, size, 1.0), size, 0.0);
  HWY_DYNAMIC_DISPATCH(walk)(plan, bins, followers, levels, credits);
}

}  // namespace hedgerow::kernels
#endif
