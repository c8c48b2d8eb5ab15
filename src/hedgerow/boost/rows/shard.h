#pragma once

#include <cstddef>
#include <cstdint>

#include "hedgerow/boost/rows/listed_values.h"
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
  Shard(const Format& format, Range positions, std::byte* memory, const ListedValues& listed)
      : format_(format),
        positions_(positions),
        bins_{reinterpret_cast<uint64_t*>(memory), WordPlanes::stride_for(positions.size())},
        states_(reinterpret_cast<std::byte*>(bins_.word(format.words))),
        weights_(format.weighted ? reinterpret_cast<float*>(states(bins_.stride)) : nullptr),
        listed_(&listed) {}

  const Format& format() const { return format_; }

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

  // Calls visit(values) for each of the arrays that have a value for every row.
  template <class Visit>
  void for_each_plane(Visit visit) const {
    for (size_t w = 0; w < format_.words; ++w) visit(bins_.word(w));
    if (format_.state_size == sizeof(uint32_t)) visit(reinterpret_cast<uint32_t*>(states_));
    if (format_.state_size == sizeof(uint64_t)) visit(reinterpret_cast<uint64_t*>(states_));
    if (weights_ != nullptr) visit(weights_);
  }

 private:
  Format format_;
  Range positions_;
  WordPlanes bins_;
  std::byte* states_;
  float* weights_;
  const ListedValues* listed_;
};

}  // namespace hedgerow
