#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hedgerow/boost/histogram_builder.h"
#include "hedgerow/boost/rows.h"
#include "hedgerow/boost/sapling.h"

namespace hedgerow {

// By shard and in order: up to `end`, add `value` to each row's score.
struct ScoreUpdate {
  size_t end = 0;
  double value = 0;
};
using ScoreUpdates = std::vector<std::vector<ScoreUpdate>>;

// The passes over the rows, and the rounds of the collective, that a tree is made of.
class BudOpener {
 public:
  BudOpener(Rows& rows, const Model& model, const BitLayout& layout, const Parameters& parameters,
            Context& context, Collective& collective);

  const Precision& precision() const { return precision_; }

  // Applies the last tree's `updates` and, in the same pass, makes the next one's root.
  void plant(Sapling& sapling, const ScoreUpdates& updates);

  // Partitions the buds' rows and finds their children's splits: one pass and one round, however
  // many buds. Threads may call it at once on different buds, where the collective is of one.
  void open(Sapling& sapling, std::span<Bud* const> buds);

  void release(Bud& bud) { pool_.give_back(bud.histogram); }

 private:
  struct Worker {
    HistogramBuilder builder;
    SplitFinder finder;
  };

  struct Opening;

  // Buds whose splits are wanted. The second, if any, holds the histogram of both.
  struct Siblings {
    Bud* counted = nullptr;
    Bud* derived = nullptr;
  };

  Worker& worker();
  Survey count_root(HistogramTarget& target, const ScoreUpdates& updates);
  std::vector<Range> shard_spans(const Bud& bud) const;
  void open_in_memory(std::span<Opening> openings);
  void open_streamed(std::span<Opening> openings);
  void begin_counting(Opening& opening);
  void divide(Opening& opening, size_t index, const Shard& shard);
  void finish_counting(const Opening& opening);
  void find_splits(std::span<const Siblings> families);

  Rows& rows_;
  const Model& model_;
  const Parameters& parameters_;
  Context& context_;
  Collective& collective_;
  HistogramLayout layout_;
  HistogramPool pool_;
  std::vector<Range> feature_spans_;  // the units of a split search
  std::vector<std::unique_ptr<Worker>> workers_;
  Precision precision_;
};

}  // namespace hedgerow
