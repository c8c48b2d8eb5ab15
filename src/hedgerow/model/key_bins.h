#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hedgerow/model/feature.h"

namespace hedgerow {

// From the keys of a number or of a statistic to their bins, in about constant time.
class KeyBins {
 public:
  KeyBins() = default;
  explicit KeyBins(const Feature& feature);

  void find(std::span<const int64_t> keys, uint32_t* bins) const;

 private:
  struct Entry {
    int64_t key = -1;
    uint32_t bin = missing_bin;
  };

  void index_edges(const Feature& feature);
  void hash_keys(const Statistic& statistic);
  size_t slot_of(int64_t key) const;
  template <class Use>
  void with_cells(Use use) const;

  // The span of the edges is cut into cells of equal width, in keys or in real values, whichever
  // leaves the fewest edges in one cell. A search starts at its cell and takes few steps.
  std::vector<int64_t> edges_;  // padded
  std::vector<uint32_t> cell_starts_;
  size_t first_step_ = 0;
  int64_t least_ = 0;
  int64_t greatest_ = 0;
  int shift_ = 0;
  double cells_per_unit_ = 0;  // zero if the cells are in keys

  std::vector<Entry> entries_;  // a statistic's, by hash
};

}  // namespace hedgerow
