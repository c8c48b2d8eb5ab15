#include "hedgerow/boost/trees/sapling.h"

#include <algorithm>
#include <queue>

namespace hedgerow {

size_t Sapling::size() const {
  const std::scoped_lock lock(mutex_);
  return buds_.size();
}

Bud& Sapling::add_bud() {
  const std::scoped_lock lock(mutex_);
  return buds_.emplace_back();
}

Sapling::Choice Sapling::choose(int64_t max_leaves) {
  struct Leaf {
    double gain;
    int64_t age;  // of equal gains, the leaf that was made first wins
    Bud* bud;
    bool operator<(const Leaf& other) const {
      return gain != other.gain ? gain < other.gain : age > other.age;
    }
  };
  std::priority_queue<Leaf> leaves;
  int64_t made = 0;
  const auto offer = [&](Bud* bud) {
    if (bud != nullptr && bud->can_split()) leaves.push({bud->split.gain, made++, bud});
  };
  for (Bud& bud : buds_) bud.chosen = false;
  offer(&root());

  Choice choice{.least_gain = root().split.gain};
  int64_t count = 1;
  for (; count < max_leaves && !leaves.empty(); ++count) {
    Bud* bud = leaves.top().bud;
    leaves.pop();
    bud->chosen = true;
    choice.least_gain = std::min(choice.least_gain, bud->split.gain);
    if (!bud->is_open()) choice.unopened.push_back(bud);
    offer(bud->left);
    offer(bud->right);
  }
  if (count < max_leaves) choice.least_gain = 0;
  constexpr double rows_like_a_search = 10'000;
  double useful = 1;
  for (Bud& bud : buds_) {
    if (!bud.chosen && !bud.histogram.empty()) choice.rejected.push_back(&bud);
    if (bud.is_open())
      (bud.chosen ? useful : choice.waste) += static_cast<double>(bud.rows) + rows_like_a_search;
  }
  choice.waste /= useful;
  return choice;
}

}  // namespace hedgerow
