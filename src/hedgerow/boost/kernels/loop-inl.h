// Included once for each instruction set, hence Highway's toggle in place of a plain guard.
#if defined(HEDGEROW_BOOST_KERNELS_LOOP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEDGEROW_BOOST_KERNELS_LOOP_INL_H
#undef HEDGEROW_BOOST_KERNELS_LOOP_INL_H
#else
#define HEDGEROW_BOOST_KERNELS_LOOP_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Calls step(tag, index) over `count` items: whole vectors, then ever smaller ones, so that
// nothing past the end is touched.
template <class T, class Step>
HWY_INLINE void for_each_vector(size_t count, Step step) {
  size_t i = 0;
  const auto run = [&](auto d) HWY_ATTR {
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) step(d, i);
  };
  run(hn::ScalableTag<T>());
  run(hn::CappedTag<T, 16 / sizeof(T)>());
  run(hn::CappedTag<T, 1>());
}

}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
