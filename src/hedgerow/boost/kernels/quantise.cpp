#include "hedgerow/boost/kernels/quantise.h"

#include <bit>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/quantise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hedgerow/boost/kernels/loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

// Ties go to even. Highway 1.0's scalar NearestInt misrounds values just under a half.
template <class D, class V>
HWY_INLINE auto nearest_integer([[maybe_unused]] D d, V value) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  const V magnitude = hn::Abs(value);
  const V whole_from = hn::Set(d, 0x1p23F);
  const V rounded =
      hn::IfThenElse(magnitude < whole_from, magnitude + whole_from - whole_from, magnitude);
  return hn::ConvertTo(hn::RebindToSigned<D>(), hn::CopySign(rounded, value));
#else
  return hn::NearestInt(value);
#endif
}

void weigh(const float* HWY_RESTRICT weights, size_t rows, float* HWY_RESTRICT gradients,
           float* HWY_RESTRICT hessians) {
  for (size_t i = 0; i < rows; ++i) {
    gradients[i] *= weights[i];
    hessians[i] *= weights[i];
  }
}

void measure(const float* values, size_t count, int near_from, Magnitudes& seen) {
  const auto threshold = std::bit_cast<int32_t>(std::ldexp(1.0F, near_from));
  int32_t largest = 0;
  int32_t nonzero = 0;
  int32_t near_top = 0;
  // As integers, magnitudes compare alike and the compiler is free to vectorise.
  for (size_t i = 0; i < count; ++i) {
    const int32_t magnitude = __builtin_bit_cast(int32_t, values[i]) & INT32_MAX;
    largest = magnitude > largest ? magnitude : largest;
    nonzero += magnitude > 0 ? 1 : 0;
    near_top += magnitude >= threshold ? 1 : 0;
  }
  seen.merge({std::bit_cast<float>(largest), nonzero, near_top});
}

// Calls store(tag, index, gradient, hessian) with vectors of units.
template <class Store>
HWY_INLINE void for_each_pair(const float* gradients, const float* hessians, size_t rows,
                              const Precision& precision, Survey* survey, Store store) {
  const auto gradient_scale = static_cast<float>(1 / precision.gradient_unit());
  const auto hessian_scale = static_cast<float>(1 / precision.hessian_unit());
  for_each_vector<float>(rows, [&](auto d, size_t i) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> units;
    store(units, i, nearest_integer(d, hn::LoadU(d, gradients + i) * hn::Set(d, gradient_scale)),
          hn::Max(nearest_integer(d, hn::LoadU(d, hessians + i) * hn::Set(d, hessian_scale)),
                  hn::Set(units, 1)));
  });
  if (survey == nullptr) return;
  measure(gradients, rows, precision.gradient_exponent - precision.spread, survey->gradients);
  measure(hessians, rows, precision.hessian_exponent - precision.spread, survey->hessians);
  survey->rows += static_cast<int64_t>(rows);
}

void quantise_packed(const float* gradients, const float* hessians, size_t rows,
                     const Precision& precision, PackedSum* addends, Survey* survey) {
  const bool halves = precision.packing_shift() == 32;
  for_each_pair(gradients, hessians, rows, precision, survey,
                [=](auto d, size_t i, auto gradient, auto hessian) HWY_ATTR {
                  hn::StoreInterleaved2(halves ? hessian : hn::ShiftLeft<16>(gradient) | hessian,
                                        halves ? gradient : hn::ShiftRight<16>(gradient), d,
                                        reinterpret_cast<int32_t*>(addends + i));
                });
  if (survey == nullptr) return;
  PackedSum total = 0;
  for (size_t i = 0; i < rows; ++i) {
    PackedSum addend = 0;
    std::memcpy(&addend, addends + i, sizeof(addend));  // it was written as two halves
    total += addend;
  }
  survey->total += precision.unpack(total);
}

void quantise_wide(const float* gradients, const float* hessians, size_t rows,
                   const Precision& precision, Sum* addends, Survey* survey) {
  for_each_pair(gradients, hessians, rows, precision, survey,
                [=](auto d, size_t i, auto gradient, auto hessian) HWY_ATTR {
                  int32_t lanes[2][hn::MaxLanes(decltype(d)())];
                  hn::StoreU(hessian, d, lanes[0]);
                  hn::StoreU(gradient, d, lanes[1]);
                  for (size_t lane = 0; lane < hn::Lanes(d); ++lane) {
                    addends[i + lane].hessian = lanes[0][lane];
                    addends[i + lane].gradient = lanes[1][lane];
                  }
                });
  if (survey == nullptr) return;
  Sum total;
  for (size_t i = 0; i < rows; ++i) total += addends[i];
  survey->total += total;
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(weigh);
void weigh(const float* weights, size_t rows, float* gradients, float* hessians) {
  HWY_DYNAMIC_DISPATCH(weigh)(weights, rows, gradients, hessians);
}

HWY_EXPORT(quantise_packed);
void quantise(const float* gradients, const float* hessians, size_t rows,
              const Precision& precision, PackedSum* addends, Survey* survey) {
  HWY_DYNAMIC_DISPATCH(quantise_packed)(gradients, hessians, rows, precision, addends, survey);
}

HWY_EXPORT(quantise_wide);
void quantise(const float* gradients, const float* hessians, size_t rows,
              const Precision& precision, Sum* addends, Survey* survey) {
  HWY_DYNAMIC_DISPATCH(quantise_wide)(gradients, hessians, rows, precision, addends, survey);
}

}  // namespace hedgerow::kernels
#endif
