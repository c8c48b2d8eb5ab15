#include "hedgerow/boost/kernels/losses.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/losses.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hedgerow/boost/kernels/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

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
    const auto odds = bounded_exp(d, hn::Neg(hn::Abs(wrong)));
    const auto larger = hn::Set(d, 1.0F) / (hn::Set(d, 1.0F) + odds);
    const auto smaller = odds * larger;
    hn::StoreU(hn::Xor(hn::IfThenElse(wrong < hn::Zero(d), smaller, larger), flip), d,
               gradients + i);
    hn::StoreU(hn::Min(smaller * larger, hn::Set(d, 0.25F)), d, hessians + i);
  });
}

void add_to_residuals(double value, double* residuals, size_t rows) {
  for (size_t i = 0; i < rows; ++i) residuals[i] += value;
}

void derive_residuals(const double* HWY_RESTRICT residuals, size_t rows, Slopes slopes,
                      float* HWY_RESTRICT gradients, float* HWY_RESTRICT hessians) {
  for_each_vector<double>(rows, [&](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<float, decltype(d)> single;
    const auto slope = hn::LoadU(d, residuals + i) * hn::Set(d, slopes.steepness);
    hn::StoreU(hn::DemoteTo(single, hn::Min(hn::Max(slope, hn::Set(d, slopes.least)),
                                            hn::Set(d, slopes.most))),
               single, gradients + i);
    hn::StoreU(hn::Set(single, 1.0F), single, hessians + i);
  });
}

void derive_tweedie(const float* HWY_RESTRICT pairs, size_t rows, float power,
                    float* HWY_RESTRICT gradients, float* HWY_RESTRICT hessians) {
  for_each_vector<float>(rows, [&](auto d, size_t i) HWY_ATTR {
    hn::Vec<decltype(d)> score;
    hn::Vec<decltype(d)> label;
    hn::LoadInterleaved2(d, pairs + 2 * i, score, label);
    const auto observed = label * bounded_exp(d, hn::Set(d, 1 - power) * score);
    const auto expected = bounded_exp(d, hn::Set(d, 2 - power) * score);
    hn::StoreU(expected - observed, d, gradients + i);
    hn::StoreU(hn::Set(d, 2 - power) * expected + hn::Set(d, power - 1) * observed, d,
               hessians + i);
  });
}

void softmax_errors(const float* HWY_RESTRICT scores, const uint16_t* labels, size_t rows,
                    size_t classes, size_t stride, float* HWY_RESTRICT errors) {
  const size_t end = classes * stride;
  for_each_vector<float>(rows, [&](auto d, size_t i) HWY_ATTR {
    auto largest = hn::LoadU(d, scores + i);
    for (size_t at = i; at < end; at += stride)
      largest = hn::Max(largest, hn::LoadU(d, scores + at));
    auto total = hn::Zero(d);
    for (size_t at = i; at < end; at += stride) {
      const auto odds = bounded_exp(d, hn::LoadU(d, scores + at) - largest);
      hn::StoreU(odds, d, errors + at);
      total += odds;
    }
    const auto share = hn::Set(d, 1.0F) / total;
    for (size_t at = i; at < end; at += stride)
      hn::StoreU(hn::LoadU(d, errors + at) * share, d, errors + at);
  });
  for (size_t i = 0; i < rows; ++i) errors[labels[i] * stride + i] -= 1;
}

void derive_softmax(const float* HWY_RESTRICT errors, size_t rows, float curvature,
                    float* HWY_RESTRICT gradients, float* HWY_RESTRICT hessians) {
  for (size_t i = 0; i < rows; ++i) {
    const float size = __builtin_fabsf(errors[i]);
    gradients[i] = errors[i];
    hessians[i] = curvature * (size * (1 - size));
  }
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(add_logistic);
void add_logistic(float value, uint32_t* states, size_t rows) {
  HWY_DYNAMIC_DISPATCH(add_logistic)(value, states, rows);
}

HWY_EXPORT(derive_logistic);
void derive_logistic(const uint32_t* states, size_t rows, float* gradients, float* hessians) {
  HWY_DYNAMIC_DISPATCH(derive_logistic)(states, rows, gradients, hessians);
}

HWY_EXPORT(add_to_residuals);
void add_to_residuals(double value, double* residuals, size_t rows) {
  HWY_DYNAMIC_DISPATCH(add_to_residuals)(value, residuals, rows);
}

HWY_EXPORT(derive_residuals);
void derive_residuals(const double* residuals, size_t rows, Slopes slopes, float* gradients,
                      float* hessians) {
  HWY_DYNAMIC_DISPATCH(derive_residuals)(residuals, rows, slopes, gradients, hessians);
}

HWY_EXPORT(derive_tweedie);
void derive_tweedie(const float* pairs, size_t rows, float power, float* gradients,
                    float* hessians) {
  HWY_DYNAMIC_DISPATCH(derive_tweedie)(pairs, rows, power, gradients, hessians);
}

HWY_EXPORT(softmax_errors);
void softmax_errors(const float* scores, const uint16_t* labels, size_t rows, size_t classes,
                    size_t stride, float* errors) {
  HWY_DYNAMIC_DISPATCH(softmax_errors)(scores, labels, rows, classes, stride, errors);
}

HWY_EXPORT(derive_softmax);
void derive_softmax(const float* errors, size_t rows, float curvature, float* gradients,
                    float* hessians) {
  HWY_DYNAMIC_DISPATCH(derive_softmax)(errors, rows, curvature, gradients, hessians);
}

}  // namespace hedgerow::kernels
#endif
