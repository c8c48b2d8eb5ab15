#include "hedgerow/boost/forecast.h"

#include <algorithm>

namespace hedgerow {

// Doubtful buds wait, since the children of likelier ones may take their places. When only they
// are left, the bar comes down, in steps large enough that the passes stay few.
std::vector<Bud*> Forecast::worth_opening(Sapling::Choice choice) {
  std::vector<Bud*>& buds = choice.unopened;
  Bud* const certain = buds.front();
  std::ranges::sort(buds, std::greater(), [](const Bud* bud) { return bud->split.gain; });
  if (!is_likely(*buds.front())) {
    if (caution_ > 1.5) return {certain};
    const size_t step = std::max<size_t>(buds.size() / 3, leaf_limit_ / 8);
    if (step >= buds.size() && choice.least_gain == 0) return buds;
    likely_gain_ = buds[std::min(step, buds.size() - 1)]->split.gain;
  }
  std::erase_if(buds, [&](const Bud* bud) { return !is_likely(*bud); });
  return buds;
}

// Where trees fit noise, any bud may lead to a chain of good splits that takes all the leaves.
void Forecast::learn(const Sapling::Choice& choice, size_t opened) {
  const double waste =
      static_cast<double>(opened - choice.splits) / static_cast<double>(choice.splits + 1);
  if (!are_passes_dear_)
    caution_ = std::clamp(caution_ * (waste > 0.2 ? 1 + waste : 0.98), least_caution, 4.0);
  likely_gain_ = choice.least_gain > 0 ? caution_ * choice.least_gain : HUGE_VAL;
}

}  // namespace hedgerow
