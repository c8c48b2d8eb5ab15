#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/core/range.h"

namespace hedgerow {

// The rows that are ranked against each other, such as the results of one query.
class Groups {
 public:
  Groups() = default;

  // Rows with equal `keys` form a group, in which they are ordered by `ties`, if there are any.
  explicit Groups(std::span<const int64_t> keys, std::span<const uint64_t> ties = {});

  size_t size() const { return starts_.size() - 1; }
  std::span<const uint64_t> operator[](size_t group) const {
    return Range{starts_[group], starts_[group + 1]}.of(rows_);
  }

  // Runs of groups that are each worth a task.
  std::vector<Range> spans() const;

 private:
  std::vector<uint64_t> rows_;
  std::vector<size_t> starts_ = {0};
};

// The worth of a row of this relevance, and the share of it that is left at a rank, from 0.
double relevance_gain(double relevance);
double rank_discount(size_t rank);

// The discounted gain of the first `count` of `gains`, were they in the best order. Sorts them.
double ideal_gain(std::span<double> gains, size_t count);

}  // namespace hedgerow
