#pragma once

#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/kernels/route.h"
#include "hedgerow/core/range.h"
#include "hedgerow/model/bit_layout.h"

namespace hedgerow {

// Some training rows in one block of memory: packed bins, the objective's state and any weight.
// Integer sums leave their order free, so rows move: every node of the growing tree is one range.
class Shard {
 public:
  struct Format {
    size_t words = 0;
    size_t state_size = 0;
    bool weighted = false;

    size_t row_bytes() const { return 8 * words + state_size + (weighted ? sizeof(float) : 0); }
    size_t bytes(size_t rows) const { return PackedView::stride_for(rows) * row_bytes(); }
  };

  Shard(const Format& format, size_t rows, std::byte* memory);

  size_t rows() const { return rows_; }
  PackedView bins() const { return bins_; }
  std::byte* states(size_t row) const { return states_ + row * format_.state_size; }
  float* weights() const { return weights_; }  // null if there are none

  // Puts the rows that go left first, in place, and returns where the others start.
  size_t partition(Range range, const kernels::Route& route) const;

 private:
  struct Strays;

  void exchange(Strays& left, Strays& right) const;

  Format format_;
  size_t rows_;
  PackedView bins_;
  std::byte* states_;
  float* weights_;
};

}  // namespace hedgerow
