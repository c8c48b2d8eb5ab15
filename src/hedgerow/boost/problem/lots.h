#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "hedgerow/boost/job.h"
#include "hedgerow/core/hash.h"
#include "hedgerow/data/holdout.h"
#include "hedgerow/model/examples.h"

namespace hedgerow {

// A random number for each row, by which to deal rows into folds whatever their order. The rows of
// a ranking group share one.
//
// Identical rows share one too if they seem to be copies, which would leak from fold to fold. But
// where a few categories make up a row, twins come by chance, and to hold out all that have one
// label would make the rest mislead. So twins are parted if there are over 16 of them, or if rows
// with the same features often differ in their labels.
class Lots {
 public:
  Lots(const Examples& examples, bool is_grouped, const Job& job);

  // Different seeds give independent numbers.
  uint64_t of(size_t batch, size_t row, uint64_t seed) const {
    return hash_combine(lots_[offsets_[batch] + row], seed);
  }

  RowMarks mark(uint64_t seed, const std::function<bool(uint64_t)>& is_held) const;
  RowMarks mark_share(uint64_t seed, double share) const;

 private:
  std::vector<uint64_t> offsets_;  // by batch
  Buffer<uint64_t> lots_;
};

}  // namespace hedgerow
