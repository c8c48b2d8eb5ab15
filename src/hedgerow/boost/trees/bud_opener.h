#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "hedgerow/boost/rows/rows.h"
#include "hedgerow/boost/trees/histogram_builder.h"
#include "hedgerow/boost/trees/split_search.h"

namespace hedgerow {

// The passes over the rows, and the rounds of the collective, that a tree is made of.
class BudOpener {
 public:
  BudOpener(Rows& rows, const Objective& objective, const Model& model,
            const Constraints& constraints, const Parameters& parameters, Context& context,
            Collective& collective);

  // Makes a shard's rows ready for a tree, and adds those of the root to the builder as it goes.
  using Readying = std::function<void(size_t index, const Shard&, HistogramBuilder&)>;

  // Gives `root`, which has its ranges and limits, all the rest. `precision` is a guess at the
  // tree's, which saves a pass if it is right. Returns the true one.
  Precision plant(Bud& root, const Readying& ready, const Precision& precision);

  // Partitions the buds' rows and finds their children's splits: one pass and two rounds, however
  // many buds. Threads may call it at once on different buds, where the collective is of one.
  void open(Sapling& sapling, std::span<Bud* const> buds);

  void release(Bud& bud) { pool_.give_back(bud.histogram, context_.worker()); }

 private:
  struct Opening;

  HistogramBuilder& builder();
  Survey count_root(const Readying& ready, HistogramTarget& target);
  bool sprout(Sapling& sapling, Bud& bud, Opening& opening);
  std::vector<Range> shard_spans(const Opening& opening) const;
  void open_in_memory(std::span<Opening> openings);
  void open_streamed(std::span<Opening> openings);
  void begin_counting(const Opening& opening);
  void divide(const Opening& opening, size_t index, const Shard& shard);
  void finish_counting(Opening& opening);
  void find_splits(std::span<const Siblings> families);

  Rows& rows_;
  const Objective& objective_;
  const Constraints& constraints_;
  const Parameters& parameters_;
  Context& context_;
  Collective& collective_;
  std::optional<CountingPlan> plan_;
  HistogramPool pool_;
  SplitSearch search_;
  std::vector<std::unique_ptr<HistogramBuilder>> builders_;  // by thread
  Precision precision_;
};

}  // namespace hedgerow
