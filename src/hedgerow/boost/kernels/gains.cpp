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

struct Quotient {
  Vector numerator;
  Vector denominator;
};

// score(left gradient, left hessian, right gradient, right hessian) gives a Quotient. The hessians
// have l2 in them. Few candidates can win, so only those pay for a division.
template <class Score>
HWY_INLINE BestCut find_best(const Candidates candidates, const CutRules rules, double to_beat,
                             Score score) {
  const Tag d;
  const hn::RebindToSigned<Tag> units;
  const auto real = [&](const int64_t* sums, int64_t omitted) HWY_ATTR {
    return hn::ConvertTo(d, hn::LoadU(units, sums) - hn::Set(units, omitted));
  };
  const auto quotient_at = [&](size_t i) HWY_ATTR {
    const Vector gradient = real(candidates.left.gradients + i, candidates.omitted.gradient);
    const Vector left = real(candidates.left.hessians + i, candidates.omitted.hessian);
    const Vector right = hn::Set(d, rules.hessian) - left;
    Quotient quotient = score(gradient, left + hn::Set(d, rules.l2),
                              hn::Set(d, rules.gradient) - gradient, right + hn::Set(d, rules.l2));
    quotient.numerator = hn::IfThenElseZero(hn::Min(left, right) >= hn::Set(d, rules.least_hessian),
                                            quotient.numerator);
    return quotient;
  };

  const Vector bar = hn::Set(d, to_beat * (1 - 0x1p-40));
  Vector best = hn::Set(d, to_beat);
  Vector best_at = hn::Zero(d);
  bool has_any = false;
  constexpr size_t stretch = 128;
  for (size_t first = 0; first < candidates.count; first += stretch) {
    const size_t end = HWY_MIN(first + stretch, candidates.count);
    Vector excess = hn::Zero(d);
    for (size_t i = first; i < end; i += hn::Lanes(d)) {
      const auto [numerator, denominator] = quotient_at(i);
      excess = hn::Max(excess, hn::NegMulAdd(bar, denominator, numerator));
    }
    if (hn::AllFalse(d, excess > hn::Zero(d))) continue;
    has_any = true;
    for (size_t i = first; i < end; i += hn::Lanes(d)) {
      const auto [numerator, denominator] = quotient_at(i);
      const Vector scores = hn::IfThenElseZero(numerator > hn::Zero(d), numerator / denominator);
      best_at = hn::IfThenElse(scores > best, hn::Iota(d, 0) + hn::Set(d, static_cast<double>(i)),
                               best_at);
      best = hn::Max(best, scores);
    }
  }
  if (!has_any) return {};
  const Vector greatest = hn::MaxOfLanes(d, best);
  if (hn::GetLane(greatest) == to_beat) return {};
  const Vector first =
      hn::MinOfLanes(d, hn::IfThenElse(best == greatest, best_at, hn::Set(d, HUGE_VAL)));
  return {hn::GetLane(greatest), static_cast<size_t>(hn::GetLane(first))};
}

BestCut best_cut(const Candidates& candidates, const CutRules& rules, double to_beat) {
  const Tag d;
  const auto free = [](Vector left_gradient, Vector left, Vector right_gradient,
                       Vector right) HWY_ATTR {
    return Quotient{left_gradient * left_gradient * right + right_gradient * right_gradient * left,
                    left * right};
  };
  if (rules.is_free() && rules.l1 == 0) return find_best(candidates, rules, to_beat, free);

  const auto shrunk = [d, l1 = rules.l1](Vector gradient) HWY_ATTR {
    return hn::CopySign(hn::Max(hn::Abs(gradient) - hn::Set(d, l1), hn::Zero(d)), gradient);
  };
  if (rules.is_free()) {
    return find_best(
        candidates, rules, to_beat,
        [&](Vector left_gradient, Vector left, Vector right_gradient, Vector right)
            HWY_ATTR { return free(shrunk(left_gradient), left, shrunk(right_gradient), right); });
  }
  return find_best(
      candidates, rules, to_beat,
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
        return Quotient{
            hn::IfThenElseZero(rise * hn::Set(d, rules.direction) >= hn::Zero(d), total),
            hn::Set(d, 1.0)};
      });
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(best_cut);
BestCut best_cut(const Candidates& candidates, const CutRules& rules, double to_beat) {
  return HWY_DYNAMIC_DISPATCH(best_cut)(candidates, rules, to_beat);
}

}  // namespace hedgerow::kernels
#endif
