#pragma once

#include <optional>
#include <vector>

#include "hedgerow/boost/trees/bud_opener.h"
#include "hedgerow/boost/trees/forecast.h"
#include "hedgerow/boost/trees/sampler.h"
#include "hedgerow/boost/trees/tree_walker.h"

namespace hedgerow {

// Grows one tree after another. It decides when each bud is opened, which sets the speed and the
// number of rounds but never the tree.
class Grower {
 public:
  Grower(Rows& rows, Objective& objective, const Model& model, Constraints constraints,
         const Parameters& parameters, Context& context, Collective& collective);

  // The model's next tree. The rows' scores take in each tree at the start of the next.
  Tree grow();

 private:
  // Rows that the last tree took as far as a node.
  struct Stop {
    Range rows;
    uint32_t node = 0;
  };

  // What one tree suggests of the next of its output.
  struct Habits {
    Precision precision;
    Forecast forecast;
  };

  // A pass costs rounds across ranks, or a reading from disk, and so should serve many buds.
  bool are_passes_dear() const { return collective_.size() > 1 || rows_.is_streamed(); }

  template <class Then>
  void catch_up(size_t index, const Shard& shard, Then then);
  void plant(Bud& root, uint32_t output, Habits& habits);
  void open_in_batches(Sapling& sapling, Forecast& forecast);
  void open_subtrees(Sapling& sapling, std::vector<Bud*> buds, const Forecast& forecast);
  void note_stops(const Tree& tree, std::span<const Bud* const> buds);

  Rows& rows_;
  Objective& objective_;
  const Model& model_;
  const Parameters& parameters_;
  Context& context_;
  Collective& collective_;
  Constraints constraints_;
  BudOpener opener_;
  std::optional<Sampler> sampler_;
  std::vector<Habits> habits_;  // by output
  std::optional<TreeWalker> last_tree_;
  std::vector<std::vector<Stop>> stops_;  // by shard, in the order of the rows
};

}  // namespace hedgerow
