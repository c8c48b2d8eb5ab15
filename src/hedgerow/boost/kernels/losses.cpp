#include "hedgerow/boost/kernels/losses.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/losses.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hedgerow/boost/kernels/loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

// Adding this rounds a small float to an integer, ties to even, and leaves it in the last bits.
constexpr float rounder = 0x1.8p23F;

// e^x for x from -80 to 0, to about one part in a million.
template <class D, class V>
HWY_INLINE V exp_of_negative(D d, V x) {
  const hn::RebindToUnsigned<D> bits;
  const V shifted = x * hn::Set(d, std::numbers::log2e_v<float>) + hn::Set(d, rounder);
  const V rest = x - (shifted - hn::Set(d, rounder)) * hn::Set(d, std::numbers::ln2_v<float>);
  V sum = hn::Set(d, 1.0F / 120);
  for (const float coefficient : {1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    sum = sum * rest + hn::Set(d, coefficient);
  return hn::BitCast(d, hn::BitCast(bits, sum) + hn::ShiftLeft<23>(hn::BitCast(bits, shifted)));
}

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

void add_logistic(float value, uint32_t* states, size_t rows) {
  for_each_vector<float>(rows, [&](auto d, size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> bits;
    const auto one = hn::Set(bits, 1);
    const auto state = hn::LoadU(bits, states + i);
    const auto score = hn::BitCast(d, hn::AndNot(one, state)) + hn::Set(d, value);
    hn::StoreU(hn::AndNot(one, hn::BitCast(bits, score)) | (state & one), bits, states + i);
  });
}

void derive_logistic(const uint32_t* HWY_RESTRICT states, size_t rows,
                     float* HWY_RESTRICT gradients, float* HWY_RESTRICT hessians) {
  for_each_vector<float>(rows, [&](auto d, size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> bits;
    const auto state = hn::LoadU(bits, states + i);
    const auto flip = hn::BitCast(d, hn::ShiftLeft<31>(state));
    // The log-odds of the wrong class, from which small probabilities keep their precision.
    const auto wrong = hn::Xor(hn::BitCast(d, hn::AndNot(hn::Set(bits, 1), state)), flip);
    const auto odds = exp_of_negative(d, hn::Neg(hn::Min(hn::Abs(wrong), hn::Set(d, 80.0F))));
    const auto larger = hn::Set(d, 1.0F) / (hn::Set(d, 1.0F) + odds);
    const auto smaller = odds * larger;
    hn::StoreU(hn::Xor(hn::IfThenElse(wrong < hn::Zero(d), smaller, larger), flip), d,
               gradients + i);
    hn::StoreU(hn::Min(smaller * larger, hn::Set(d, 0.25F)), d, hessians + i);
  });
}

void derive_squared_error(const double* residuals, size_t rows, float* gradients, float* hessians) {
  for (size_t i = 0; i < rows; ++i) gradients[i] = static_cast<float>(residuals[i]);
  for (size_t i = 0; i < rows; ++i) hessians[i] = 1;
}

void multiply(const float* factors, size_t count, float* values) {
  for (size_t i = 0; i < count; ++i) values[i] *= factors[i];
}

void measure(const float* values, size_t count, int exponent, Magnitudes& seen) {
  const auto threshold = std::bit_cast<int32_t>(std::ldexp(1.0F, exponent - Precision::spread));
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

void quantise(const float* HWY_RESTRICT gradients, const float* HWY_RESTRICT hessians, size_t rows,
              float gradient_scale, float hessian_scale, Pair* HWY_RESTRICT pairs) {
  for_each_vector<float>(rows, [&](auto d, size_t i) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> units;
    const auto gradient =
        nearest_integer(d, hn::LoadU(d, gradients + i) * hn::Set(d, gradient_scale));
    const auto hessian = nearest_integer(d, hn::LoadU(d, hessians + i) * hn::Set(d, hessian_scale));
    hn::StoreInterleaved2(hn::Max(hessian, hn::Set(units, 1)), gradient, units, &pairs[i].hessian);
  });
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(add_logistic);
HWY_EXPORT(derive_logistic);
HWY_EXPORT(derive_squared_error);
HWY_EXPORT(multiply);
HWY_EXPORT(measure);
HWY_EXPORT(quantise);

void add_logistic(float value, uint32_t* states, size_t rows) {
  HWY_DYNAMIC_DISPATCH(add_logistic)(value, states, rows);
}

void derive_logistic(const uint32_t* states, size_t rows, float* gradients, float* hessians) {
  HWY_DYNAMIC_DISPATCH(derive_logistic)(states, rows, gradients, hessians);
}

void derive_squared_error(const double* residuals, size_t rows, float* gradients, float* hessians) {
  HWY_DYNAMIC_DISPATCH(derive_squared_error)(residuals, rows, gradients, hessians);
}

void multiply(const float* factors, size_t count, float* values) {
  HWY_DYNAMIC_DISPATCH(multiply)(factors, count, values);
}

void measure(const float* values, size_t count, int exponent, Magnitudes& seen) {
  HWY_DYNAMIC_DISPATCH(measure)(values, count, exponent, seen);
}

void quantise(const float* gradients, const float* hessians, size_t rows,
              const Precision& precision, Pair* pairs) {
  HWY_DYNAMIC_DISPATCH(quantise)
  (gradients, hessians, rows, static_cast<float>(1 / precision.gradient_unit()),
   static_cast<float>(1 / precision.hessian_unit()), pairs);
}

}  // namespace hedgerow::kernels
#endif
