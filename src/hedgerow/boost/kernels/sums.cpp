#include "hedgerow/boost/kernels/sums.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hedgerow/boost/kernels/loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

using Tag = hn::CappedTag<int64_t, vector_bins>;
using Vector = hn::Vec<Tag>;

// Turns one vector after another into running totals.
class RunningTotal {
 public:
  HWY_INLINE RunningTotal() : before_(hn::Zero(Tag())) {}

  HWY_INLINE Vector operator()(Vector values) {
    const Tag d;
    for (size_t step = 1; step < hn::Lanes(d); step *= 2) {
      const Vector from = (hn::Iota(d, 0) - hn::Set(d, static_cast<int64_t>(step))) & last_lane();
      values += hn::IfThenZeroElse(hn::FirstN(d, step),
                                   hn::TableLookupLanes(values, hn::IndicesFromVec(d, from)));
    }
    const Vector totals = values + before_;
    before_ += hn::TableLookupLanes(values, hn::IndicesFromVec(d, last_lane()));
    return totals;
  }

 private:
  static HWY_INLINE Vector last_lane() {
    return hn::Set(Tag(), static_cast<int64_t>(hn::Lanes(Tag()) - 1));
  }

  Vector before_;
};

HWY_INLINE void put(Vector sums, bool adds, int64_t* to) {
  hn::StoreU(adds ? sums + hn::LoadU(Tag(), to) : sums, Tag(), to);
}

void drain_packed(PackedSum* scratch, size_t count, Draining how, SumPlanes to) {
  const Tag d;
  auto* from = reinterpret_cast<int64_t*>(scratch);
  const Vector low_bits = hn::Set(d, (int64_t{1} << how.packing_shift) - 1);
  RunningTotal running{};
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    Vector sums = hn::LoadU(d, from + i);
    hn::StoreU(hn::Zero(d), d, from + i);
    if (how.cumulative) sums = running(sums);
    put(hn::ShiftRightSame(sums, how.packing_shift), how.adds, to.gradients + i);
    put(sums & low_bits, how.adds, to.hessians + i);
  }
}

void drain_wide(Sum* scratch, size_t count, Draining how, SumPlanes to) {
  const Tag d;
  RunningTotal running_gradient{};
  RunningTotal running_hessian{};
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    Vector hessians;
    Vector gradients;
    hn::LoadInterleaved2(d, &scratch[i].hessian, hessians, gradients);
    hn::StoreInterleaved2(hn::Zero(d), hn::Zero(d), d, &scratch[i].hessian);
    put(how.cumulative ? running_gradient(gradients) : gradients, how.adds, to.gradients + i);
    put(how.cumulative ? running_hessian(hessians) : hessians, how.adds, to.hessians + i);
  }
}

// Unsigned, since bins that no one uses may hold anything.
template <class Operation>
HWY_INLINE void combine(SumPlanes part, size_t count, SumPlanes whole, Operation operation) {
  for (const auto plane : {&SumPlanes::gradients, &SumPlanes::hessians}) {
    const auto* from = reinterpret_cast<const uint64_t*>(part.*plane);
    auto* to = reinterpret_cast<uint64_t*>(whole.*plane);
    for_each_vector<uint64_t>(count, [&](auto d, size_t i) HWY_ATTR {
      hn::StoreU(operation(hn::LoadU(d, to + i), hn::LoadU(d, from + i)), d, to + i);
    });
  }
}

void add(SumPlanes part, size_t count, SumPlanes whole) {
  combine(part, count, whole, [](auto a, auto b) HWY_ATTR { return a + b; });
}

void subtract(SumPlanes part, size_t count, SumPlanes whole) {
  combine(part, count, whole, [](auto a, auto b) HWY_ATTR { return a - b; });
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(drain_packed);
void drain(PackedSum* scratch, size_t count, Draining how, SumPlanes to) {
  HWY_DYNAMIC_DISPATCH(drain_packed)(scratch, count, how, to);
}

HWY_EXPORT(drain_wide);
void drain(Sum* scratch, size_t count, Draining how, SumPlanes to) {
  HWY_DYNAMIC_DISPATCH(drain_wide)(scratch, count, how, to);
}

HWY_EXPORT(add);
void add(SumPlanes part, size_t count, SumPlanes whole) {
  HWY_DYNAMIC_DISPATCH(add)(part, count, whole);
}

HWY_EXPORT(subtract);
void subtract(SumPlanes part, size_t count, SumPlanes whole) {
  HWY_DYNAMIC_DISPATCH(subtract)(part, count, whole);
}

}  // namespace hedgerow::kernels
#endif
