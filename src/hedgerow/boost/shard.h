#pragma once

#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/cut.h"
#include "hedgerow/boost/listed_values.h"
#include "hedgerow/core/range.h"

namespace hedgerow {

// Some rows in one block of memory: packed bins, the objective's state and any weight.
// Integer sums leave their order free, so rows move: every node of the growing tree is one range.
class Shard {
 public:
  struct Format {
    size_t words = 0;
    size_t state_size = 0;  // 0, 4 or 8
    bool weighted = false;
    BitSpan id;

    size_t row_bytes() const { return 8 * words + state_size + (weighted ? sizeof(float) : 0); }
    size_t bytes(size_t rows) const { return WordPlanes::stride_for(rows) * row_bytes(); }
  };

  // `positions` are those that its rows had among the rank's.
  Shard(const Format& format, Range positions, std::byte* memory, const ListedValues& listed);

  size_t rows() const { return positions_.size(); }
  Range positions() const { return positions_; }
  WordPlanes bins() const { return bins_; }
  std::byte* states(size_t row) const { return states_ + row * format_.state_size; }
  float* weights() const { return weights_; }  // null if there are none
  const ListedValues& listed() const { return *listed_; }

  // Calls visit(row, position) for each of `range`. The layout must have ids.
  template <class Visit>
  void for_each_position(Range range, Visit visit) const {
    const BitSpan id = format_.id;
    const size_t first = positions_.begin;
    const uint64_t* words = bins_.word(id.word);
    for (size_t row = range.begin; row < range.end; ++row) visit(row, first + id.of(words[row]));
  }

  // Puts the rows that go left first, in place, and returns where the others start.
  size_t partition(Range range, const kernels::Route& route) const;
  size_t partition(Range range, const Cut& cut) const;

 private:
  struct Strays;

  void exchange(Strays& left, Strays& right) const;

  Format format_;
  Range positions_;
  WordPlanes bins_;
  std::byte* states_;
  float* weights_;
  const ListedValues* listed_;
};

}  // namespace hedgerow
