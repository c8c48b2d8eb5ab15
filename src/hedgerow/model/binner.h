#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hedgerow/data/levels.h"
#include "hedgerow/model/bit_layout.h"
#include "hedgerow/model/feature.h"
#include "hedgerow/table/table.h"

namespace hedgerow {

// Finds the bins of values, for training and for scoring alike.
class Binner {
 public:
  // For one table: the bin of each dictionary code, by feature and then by batch.
  using CodeBins = std::vector<std::vector<std::shared_ptr<const std::vector<uint32_t>>>>;

  // By feature, the levels that training never saw.
  using Unseen = std::vector<LevelCounts>;

  explicit Binner(std::span<const Feature> features);

  const BitLayout& layout() const { return layout_; }

  // `table` starts with one column for each feature. Unseen levels get the bin of missing values.
  CodeBins map_codes(const Table& table, Unseen& unseen, Context& context) const;

  // Packs `count` rows of one batch, from `first` on.
  void pack(const Table& table, const CodeBins& codes, size_t batch, size_t first, size_t count,
            PackedView out) const;

  // One sentence that counts them all, or nothing if there are none.
  std::string describe(const Unseen& unseen) const;

 private:
  struct Lookup {
    Interner levels;
    std::vector<int64_t> edges;  // after the key of missing, and padded to a power of two
    int64_t least_key = 0;
    std::vector<uint32_t> by_key;  // from `least_key` on, where the edges span few integers
  };

  void find_bins(size_t feature, const Column& column, const std::vector<uint32_t>* code_bins,
                 size_t first, std::span<int64_t> bins) const;

  std::span<const Feature> features_;
  BitLayout layout_;
  std::vector<Lookup> lookups_;
};

}  // namespace hedgerow
