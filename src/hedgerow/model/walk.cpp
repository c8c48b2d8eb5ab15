#include "hedgerow/model/walk.h"

namespace hedgerow::kernels {
namespace {

// All take a step before any takes the next, so that their loads overlap. Those that have arrived
// drop out, which makes a lopsided tree cost its mean depth and not its greatest.
template <class KeyOf, class GoesLeft>
void walk(const Fork* forks, std::span<uint32_t> places, KeyOf key_of, GoesLeft goes_left) {
  uint32_t moving[block_rows];
  size_t count = 0;
  for (size_t walker = 0; walker < places.size(); ++walker) {
    moving[count] = walker;
    count += places[walker] < leaf_mark ? 1 : 0;
  }
  while (count > 0) {
    for (const uint32_t walker : std::span(moving, count)) {
      const Fork& fork = forks[places[walker]];
      places[walker] =
          fork.right_and_left[goes_left(fork, key_of(fork.feature, walker) - fork.first)];
    }
    // In a loop of its own, since the steps' loads would wait to learn where these stores go.
    size_t kept = 0;
    for (const uint32_t walker : std::span(moving, count)) {
      moving[kept] = walker;
      kept += places[walker] < leaf_mark ? 1 : 0;
    }
    count = kept;
  }
}

template <class KeyOf>
void walk(Forks forks, std::span<uint32_t> places, KeyOf key_of) {
  if (forks.bits == nullptr) {
    walk(forks.forks, places, key_of,
         [](const Fork& fork, uint64_t past_first) { return past_first <= fork.reach ? 1 : 0; });
    return;
  }
  walk(forks.forks, places, key_of, [bits = forks.bits](const Fork& fork, uint64_t past_first) {
    const uint64_t in_reach = past_first <= fork.reach ? 1 : 0;
    const uint64_t bit = fork.offset + past_first * (in_reach & (fork.offset != 0 ? 1 : 0));
    return bits[bit / 64] >> bit % 64 & in_reach;
  });
}

}  // namespace

void walk_trees(Forks forks, const int64_t* keys, std::span<uint32_t> places) {
  walk(forks, places, [keys](size_t feature, size_t /*tree*/) { return keys[feature]; });
}

void walk_rows(Forks forks, const int64_t* keys, std::span<uint32_t> places) {
  walk(forks, places,
       [keys](size_t feature, size_t row) { return keys[feature * block_rows + row]; });
}

}  // namespace hedgerow::kernels
