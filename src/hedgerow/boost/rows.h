#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/boost/kernels/route.h"
#include "hedgerow/boost/objective.h"
#include "hedgerow/core/buffer.h"
#include "hedgerow/core/range.h"
#include "hedgerow/model/binner.h"

namespace hedgerow {

// One rank's training rows: packed bins, the objective's state and any weight. Integer sums leave
// their order free, so rows move: within each shard, every node of the growing tree is one range.
// Shards are fixed and disjoint, so threads can partition them without a word between them.
class Rows {
 public:
  Rows(const Examples& examples, bool weighted, double intercept, const Binner& binner,
       const Objective& objective, Context& context);

  size_t size() const { return shards_.back().end; }
  std::span<const Range> shards() const { return shards_; }

  PackedView bins() const { return bins_; }
  std::byte* states(size_t row) const { return states_.data() + row * state_size_; }
  const float* weights() const { return weights_.empty() ? nullptr : weights_.data(); }
  const Objective& objective() const { return objective_; }

  // Puts the rows that go left first, in place, and returns where the others start.
  size_t partition(Range range, const kernels::Route& route);

 private:
  struct Strays;

  void exchange(Strays& left, Strays& right);

  const Objective& objective_;
  size_t state_size_;
  size_t words_;
  Buffer<uint64_t> bin_memory_;
  PackedView bins_;
  Buffer<std::byte> states_;
  Buffer<float> weights_;
  std::vector<Range> shards_;
};

}  // namespace hedgerow
