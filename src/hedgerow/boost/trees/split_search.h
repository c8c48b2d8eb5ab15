#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hedgerow/boost/trees/sapling.h"

namespace hedgerow {

// Buds whose splits are wanted. The second, if any, holds the histogram of both.
struct Siblings {
  Bud* counted = nullptr;
  Bud* derived = nullptr;
};

// Divides the search for splits among ranks and threads, by feature. Only its own features' bins
// are complete on a rank.
class SplitSearch {
 public:
  SplitSearch(std::span<const Feature> features, const HistogramLayout& layout,
              const Constraints& constraints, const Parameters& parameters, Context& context,
              Collective& collective);

  // Sums each rank's part of `histograms` on that rank, and `counts` on all: one round.
  void merge(std::span<const Histogram* const> histograms, std::span<int64_t> counts);

  // Gives each bud its best split: one round.
  void find(std::span<const Siblings> families, const Precision& precision);

 private:
  void search(const Siblings& family, Range spans, const Precision& precision,
              std::array<Split, 2>& best);
  void agree(std::span<Bud* const> buds);
  Range spans_of(size_t rank) const;

  const HistogramLayout& layout_;
  Context& context_;
  Collective& collective_;
  std::vector<Range> spans_;                           // of features: the units of work
  std::vector<std::unique_ptr<SplitFinder>> finders_;  // by thread
};

}  // namespace hedgerow
