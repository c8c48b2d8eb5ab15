#include "hedgerow/boost/kernels/gains.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/gains.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hedgerow/boost/kernels/loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

double score_cuts(const Candidates candidates, const CutRules rules, double* HWY_RESTRICT scores) {
  const hn::ScalableTag<double> full;
  auto best_in_vectors = hn::Zero(full);
  double best = 0;
  for_each_vector<double>(candidates.count, [&](auto d, size_t i) HWY_ATTR {
    const auto left_gradient =
        hn::LoadU(d, candidates.gradients + i) + hn::Set(d, candidates.extra_gradient);
    const auto left_hessian =
        hn::LoadU(d, candidates.hessians + i) + hn::Set(d, candidates.extra_hessian);
    const auto right_hessian = hn::Set(d, rules.hessian) - left_hessian;
    const auto squared = [&](auto gradient) HWY_ATTR {
      const auto shrunk = hn::Max(hn::Abs(gradient) - hn::Set(d, rules.l1), hn::Zero(d));
      return shrunk * shrunk;
    };
    const auto left = left_hessian + hn::Set(d, rules.l2);
    const auto right = right_hessian + hn::Set(d, rules.l2);
    const auto quotient = (squared(left_gradient) * right +
                           squared(hn::Set(d, rules.gradient) - left_gradient) * left) /
                          (left * right);
    const auto allowed = hn::Min(left_hessian, right_hessian) >= hn::Set(d, rules.least_hessian);
    const auto score = hn::IfThenElseZero(allowed, quotient);
    hn::StoreU(score, d, scores + i);
    if constexpr (hn::MaxLanes(decltype(d)()) == hn::MaxLanes(decltype(full)())) {
      best_in_vectors = hn::Max(best_in_vectors, score);
    } else {
      best = HWY_MAX(best, hn::GetLane(hn::MaxOfLanes(d, score)));
    }
  });
  return HWY_MAX(best, hn::GetLane(hn::MaxOfLanes(full, best_in_vectors)));
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(score_cuts);

double score_cuts(const Candidates& candidates, const CutRules& rules, double* scores) {
  return HWY_DYNAMIC_DISPATCH(score_cuts)(candidates, rules, scores);
}

}  // namespace hedgerow::kernels
#endif
