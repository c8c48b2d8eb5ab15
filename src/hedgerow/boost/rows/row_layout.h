#pragma once

#include <cstdint>
#include <vector>

#include "hedgerow/boost/kernels/words.h"
#include "hedgerow/boost/rows/histogram.h"
#include "hedgerow/table/table.h"

namespace hedgerow {

// Packs the rows of one table into as few words as it can: training is bound by memory traffic.
// It never affects a model, so each rank has its own.
struct RowLayout {
  // A dense feature; or a bundle of consecutive sparse ones, of which no row has values in two.
  // Its value is a bin of the histogram, counted from its first feature's first.
  struct Slot {
    Range features;
    uint32_t values = 0;
    BitSpan field;
  };

  // Neighbouring narrow slots, which a histogram can count as if they were one.
  struct Group {
    BitSpan field;
    std::vector<uint32_t> slots;
  };

  // The slot of a sparse feature that is in no bundle. Its values are listed beside the rows.
  static constexpr uint32_t listed = UINT32_MAX;

  // Rows that know their place in their shard keep to this many, so that what lies there for them
  // stays in cache.
  static constexpr uint32_t id_bits = 17;

  RowLayout(const HistogramLayout& bins, const Table& table, bool needs_ids, bool is_sampled,
            Context& context);

  bool has_ids() const { return id.bits > 0; }

  const HistogramLayout& histogram;
  uint32_t words = 0;
  std::vector<Slot> slots;
  std::vector<Group> groups;
  std::vector<uint32_t> slot_of;  // by feature
  std::vector<uint32_t> listed_features;
  double row_cost = 0;  // of counting a row, in additions to a slot
  BitSpan id;           // the place in its shard that a row had at the start
  BitSpan sampled;      // 1 if the row is in this tree's sample; in the same word
};

}  // namespace hedgerow
