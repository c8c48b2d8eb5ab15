// Included once for each instruction set, hence Highway's toggle in place of a plain guard.
#if defined(HEDGEROW_BOOST_KERNELS_EXP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEDGEROW_BOOST_KERNELS_EXP_INL_H
#undef HEDGEROW_BOOST_KERNELS_EXP_INL_H
#else
#define HEDGEROW_BOOST_KERNELS_EXP_INL_H
#endif

#include <hwy/highway.h>

#include <numbers>

#include "hedgerow/boost/kernels/loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {

// e^x to about one part in a million, with x kept from -80 to 80. Every instruction set does the
// same operations in the same order.
template <class D, class V>
HWY_INLINE V bounded_exp(D d, V x) {
  // Adding this rounds a small float to an integer, ties to even, and leaves it in the last bits.
  const V rounder = hn::Set(d, 0x1.8p23F);
  const hn::RebindToUnsigned<D> bits;
  x = hn::Min(hn::Max(x, hn::Set(d, -80.0F)), hn::Set(d, 80.0F));
  const V shifted = x * hn::Set(d, std::numbers::log2e_v<float>) + rounder;
  const V rest = x - (shifted - rounder) * hn::Set(d, std::numbers::ln2_v<float>);
  V sum = hn::Set(d, 1.0F / 120);
  for (const float coefficient : {1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    sum = sum * rest + hn::Set(d, coefficient);
  return hn::BitCast(d, hn::BitCast(bits, sum) + hn::ShiftLeft<23>(hn::BitCast(bits, shifted)));
}

}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
