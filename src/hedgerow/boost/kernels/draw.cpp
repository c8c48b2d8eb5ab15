#include "hedgerow/boost/kernels/draw.h"

#include "hedgerow/core/hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/boost/kernels/draw.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

void draw(uint64_t* HWY_RESTRICT words, const float* HWY_RESTRICT chances, size_t rows,
          const Lottery lottery) {
  const uint64_t bit = uint64_t{1} << lottery.sampled.shift;
  for (size_t i = 0; i < rows; ++i) {
    const uint64_t hash = hash_combine(0, lottery.first_ticket + lottery.id.of(words[i]));
    const bool wins = static_cast<float>(static_cast<int32_t>(hash >> 40)) < chances[i] * 0x1p24F;
    words[i] = (words[i] & ~bit) | (wins ? bit : 0);
  }
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(draw);
void draw(uint64_t* words, const float* chances, size_t rows, const Lottery& lottery) {
  HWY_DYNAMIC_DISPATCH(draw)(words, chances, rows, lottery);
}

}  // namespace hedgerow::kernels
#endif
