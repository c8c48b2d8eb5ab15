#include "hedgerow/model/descend.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hedgerow/model/descend.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::kernels::HWY_NAMESPACE {
namespace {

// The rows go down a level at a time, so that each one's loads overlap the others', and those that
// have arrived drop out. It is compiled for each target for the sake of BMI2's shifts.
void descend(const FlatTree tree, const PackedView rows, std::span<double> scores) {
  uint32_t at[most_descending];
  uint16_t moving[most_descending];
  for (size_t row = 0; row < scores.size(); ++row) {
    at[row] = 0;
    moving[row] = row;
  }
  for (size_t count = tree.steps[0].limit == 0 ? 0 : scores.size(); count > 0;) {
    for (const uint16_t row : std::span(moving, count)) {
      const Step& step = tree.steps[at[row]];
      const auto bin = static_cast<uint32_t>(rows.word(step.word)[row] >> step.shift) & step.mask;
      const uint64_t bit = step.offset + HWY_MIN(bin - step.first, step.limit);
      at[row] = step.right - static_cast<uint32_t>(tree.bits[bit / 64] >> bit % 64 & 1);
    }
    size_t kept = 0;
    for (const uint16_t row : std::span(moving, count)) {
      moving[kept] = row;
      kept += tree.steps[at[row]].limit != 0 ? 1 : 0;
    }
    count = kept;
  }
  for (size_t row = 0; row < scores.size(); ++row) scores[row] += tree.values[at[row]];
}

}  // namespace
}  // namespace hedgerow::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::kernels {

HWY_EXPORT(descend);

void descend(const FlatTree& tree, PackedView rows, std::span<double> scores) {
  HWY_DYNAMIC_DISPATCH(descend)(tree, rows, scores);
}

}  // namespace hedgerow::kernels
#endif
