// A tree while it grows.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "hedgerow/boost/rows/histogram.h"
#include "hedgerow/boost/trees/split_finder.h"

namespace hedgerow {

struct Bud {
  Sum total;
  int64_t rows = 0;  // on all ranks
  int64_t depth = 0;
  Limits limits;
  std::vector<Range> ranges;  // this rank's rows, by shard; none if they are still its parent's
  Histogram histogram;        // held only while the bud may yet be opened
  Split split;                // its best
  Bud* left = nullptr;        // once opened: its children's splits are known
  Bud* right = nullptr;
  bool chosen = false;  // its split is in the tree, as far as is known

  bool can_split() const { return split.gain > 0; }
  bool is_open() const { return left != nullptr; }
};

// Buds may be opened in any order, and more of them than the tree will keep. The tree is always
// the one that splitting the best leaf, again and again, would give.
class Sapling {
 public:
  Bud& root() { return buds_.front(); }
  size_t size() const;

  // Threads may call it at once.
  Bud& add_bud();

  struct Choice {
    std::vector<Bud*> unopened;  // chosen, in order, with children unseen; if none, it is final
    std::vector<Bud*> rejected;  // never to be chosen, since opening buds only adds rivals
    double waste = 0;       // the work of opening buds that are not chosen, as a share of the rest
    double least_gain = 0;  // of those chosen, if the limit was reached; otherwise zero
  };

  // Marks the splits that best-first growth takes, assuming that unseen children offer nothing.
  Choice choose(int64_t max_leaves);

 private:
  mutable SpinLock mutex_;
  std::deque<Bud> buds_;
};

}  // namespace hedgerow
