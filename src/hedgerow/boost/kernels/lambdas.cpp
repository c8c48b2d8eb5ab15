#include "hedgerow/boost/kernels/lambdas.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/lambdas.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hedgerow/boost/kernels/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

using Tag = hn::CappedTag<float, lambda_lanes>;

// In a fixed order, whatever the width of a vector.
HWY_INLINE float sum_of(float* lanes) {
  for (size_t half = lambda_lanes / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) lanes[i] += lanes[half + i];
  }
  return lanes[0];
}

float add_lambdas(const RankedRows rows, size_t top, bool scores_differ) {
  const Tag d;
  for (size_t j = 0; j < rows.count; j += hn::Lanes(d)) {
    hn::StoreU(bounded_exp(d, hn::LoadU(d, rows.scores + j) - hn::Set(d, rows.scores[0])), d,
               rows.odds + j);
    hn::StoreU(hn::Zero(d), d, rows.gradients + j);
    hn::StoreU(hn::Zero(d), d, rows.hessians + j);
  }
  const auto least_distance = hn::Set(d, scores_differ ? 0.01F : 1.0F);
  alignas(64) float pulls[lambda_lanes] = {};
  for (size_t i = 0; i < top; ++i) {
    alignas(64) float gradient[lambda_lanes];
    alignas(64) float hessian[lambda_lanes];
    for (size_t lane = 0; lane < lambda_lanes; lane += hn::Lanes(d)) {
      auto own_gradient = hn::Zero(d);
      auto own_hessian = hn::Zero(d);
      auto own_pull = hn::Load(d, pulls + lane);
      for (size_t j = (i + 1) / lambda_lanes * lambda_lanes + lane; j < rows.count;
           j += lambda_lanes) {
        // Discounts fall with rank, so this leaves out the padding, and the rows up to row i.
        const auto fall =
            hn::ZeroIfNegative(hn::Set(d, rows.discounts[i]) - hn::LoadU(d, rows.discounts + j));
        const auto lead = hn::Set(d, rows.gains[i]) - hn::LoadU(d, rows.gains + j);
        const auto distance =
            least_distance + hn::Abs(hn::Set(d, rows.scores[i]) - hn::LoadU(d, rows.scores + j));
        const auto odds = hn::LoadU(d, rows.odds + j);
        const auto upset = odds / (odds + hn::Set(d, rows.odds[i]));
        const auto held = hn::Set(d, 1.0F) - upset;
        const auto change = lead * fall / distance;
        const auto pull = change * hn::IfThenElse(lead > hn::Zero(d), upset, held);
        const auto curvature = hn::Abs(change) * (upset * held);
        hn::StoreU(hn::LoadU(d, rows.gradients + j) + pull, d, rows.gradients + j);
        hn::StoreU(hn::LoadU(d, rows.hessians + j) + curvature, d, rows.hessians + j);
        own_gradient -= pull;
        own_hessian += curvature;
        own_pull += hn::Abs(pull);
      }
      hn::Store(own_gradient, d, gradient + lane);
      hn::Store(own_hessian, d, hessian + lane);
      hn::Store(own_pull, d, pulls + lane);
    }
    rows.own_gradients[i] = sum_of(gradient);
    rows.own_hessians[i] = sum_of(hessian);
  }
  for (size_t i = 0; i < top; ++i) {
    rows.gradients[i] += rows.own_gradients[i];
    rows.hessians[i] += rows.own_hessians[i];
  }
  return 2 * sum_of(pulls);
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(add_lambdas);
float add_lambdas(const RankedRows& rows, size_t top, bool scores_differ) {
  return HWY_DYNAMIC_DISPATCH(add_lambdas)(rows, top, scores_differ);
}

}  // namespace hedgerow::kernels
#endif
