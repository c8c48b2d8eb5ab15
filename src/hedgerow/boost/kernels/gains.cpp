#include "hedgerow/boost/kernels/gains.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/gains.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hedgerow/boost/kernels/loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

using Tag = hn::CappedTag<double, vector_bins>;
using Vector = hn::Vec<Tag>;

// score(left gradient, left hessian, right gradient, right hessian), with l2 in the hessians.
template <class Score>
HWY_INLINE double score_each(const Candidates candidates, const CutRules rules,
                             double* HWY_RESTRICT scores, Score score) {
  const Tag d;
  const hn::RebindToSigned<Tag> units;
  const auto real = [&](const int64_t* sums, int64_t omitted) HWY_ATTR {
    return hn::ConvertTo(d, hn::LoadU(units, sums) - hn::Set(units, omitted));
  };
  Vector best = hn::Zero(d);
  for (size_t i = 0; i < candidates.count; i += hn::Lanes(d)) {
    const Vector gradient = real(candidates.left.gradients + i, candidates.omitted.gradient);
    const Vector left = real(candidates.left.hessians + i, candidates.omitted.hessian);
    const Vector right = hn::Set(d, rules.hessian) - left;
    const Vector allowed = hn::IfThenElseZero(
        hn::Min(left, right) >= hn::Set(d, rules.least_hessian),
        score(gradient, left + hn::Set(d, rules.l2), hn::Set(d, rules.gradient) - gradient,
              right + hn::Set(d, rules.l2)));
    hn::StoreU(allowed, d, scores + i);
    best = hn::Max(best, allowed);
  }
  return hn::GetLane(hn::MaxOfLanes(d, best));
}

double score_cuts(const Candidates& candidates, const CutRules& rules, double* scores) {
  const Tag d;
  const auto free = [](Vector left_gradient, Vector left, Vector right_gradient,
                       Vector right) HWY_ATTR {
    return (left_gradient * left_gradient * right + right_gradient * right_gradient * left) /
           (left * right);
  };
  if (rules.is_free() && rules.l1 == 0) return score_each(candidates, rules, scores, free);

  const auto shrunk = [d, l1 = rules.l1](Vector gradient) HWY_ATTR {
    return hn::CopySign(hn::Max(hn::Abs(gradient) - hn::Set(d, l1), hn::Zero(d)), gradient);
  };
  if (rules.is_free()) {
    return score_each(
        candidates, rules, scores,
        [&](Vector left_gradient, Vector left, Vector right_gradient, Vector right)
            HWY_ATTR { return free(shrunk(left_gradient), left, shrunk(right_gradient), right); });
  }
  return score_each(
      candidates, rules, scores,
      [&](Vector left_gradient, Vector left, Vector right_gradient, Vector right) HWY_ATTR {
        Vector total = hn::Zero(d);
        const auto step_of = [&](Vector gradient, Vector hessian) HWY_ATTR {
          const Vector pull = hn::Neg(shrunk(gradient));
          const Vector step = hn::Min(hn::Max(pull / hessian, hn::Set(d, rules.least_step)),
                                      hn::Set(d, rules.greatest_step));
          total += step * (pull + pull - hessian * step);
          return step;
        };
        const Vector left_step = step_of(left_gradient, left);
        const Vector rise = step_of(right_gradient, right) - left_step;
        return hn::IfThenElseZero(rise * hn::Set(d, rules.direction) >= hn::Zero(d), total);
      });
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
