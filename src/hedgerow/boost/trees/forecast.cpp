#include "hedgerow/boost/trees/forecast.h"

#include <algorithm>

namespace hedgerow {

// Doubtful buds wait, since the children of likelier ones may take their places. When only they
// are left, the bar comes down, in steps large enough that the passes stay few.
std::vector<Bud*> Forecast::worth_opening(Sapling::Choice choice, size_t least) {
  std::vector<Bud*>& buds = choice.unopened;
  if (caution_ > 1.5 &&
      std::ranges::none_of(buds, [&](const Bud* bud) { return is_likely(*bud); })) {
    buds.resize(std::min(buds.size(), least));
    return buds;
  }
  std::ranges::sort(buds, std::greater(), [](const Bud* bud) { return bud->split.gain; });
  if (!is_likely(*buds.front())) {
    const size_t step = std::max<size_t>(buds.size() / 3, leaf_limit_ / 8);
    if (step >= buds.size() && choice.least_gain == 0) return buds;
    likely_gain_ = buds[std::min(step, buds.size() - 1)]->split.gain;
  }
  std::erase_if(buds, [&](const Bud* bud) { return !is_likely(*bud); });
  return buds;
}

// Where trees fit noise, any bud may lead to a chain of good splits that takes all the leaves.
void Forecast::learn(const Sapling::Choice& choice) {
  if (!are_passes_dear_)
    caution_ =
        std::clamp(caution_ * (choice.waste > 0.2 ? 1 + choice.waste : 0.98), least_caution, 4.0);
  likely_gain_ = choice.least_gain > 0 ? caution_ * choice.least_gain : HUGE_VAL;
}

}  // namespace hedgerow
