#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hedgerow/boost/bins/binned_table.h"
#include "hedgerow/boost/rows/shard.h"
#include "hedgerow/core/buffer.h"
#include "hedgerow/core/spill_file.h"

namespace hedgerow {

// One rank's rows, as shards that threads can work on without a word between them.
// Shards that the memory budget has no room for live on disk, and are read in for each visit.
class Rows {
 public:
  // What a row carries besides its bins.
  struct Cargo {
    size_t state_size = 0;
    bool weighted = false;
    bool needs_ids = false;
    bool is_sampled = false;
    // Sets the states of the rows of a run, which start at a row of a shard.
    std::function<void(const RowRun&, const Shard&, size_t)> start;
  };

  Rows(const BinnedTable& table, const HistogramLayout& histogram, const Cargo& cargo,
       Context& context);

  size_t size() const { return size_; }
  size_t shards() const { return slots_.size(); }
  size_t rows_in(size_t shard) const { return slots_[shard].positions.size(); }
  const RowLayout& layout() const { return layout_; }
  bool is_weighted() const { return format_.weighted; }

  // If so, a shard is valid only during its visit, and may have one visitor at a time.
  bool is_streamed() const { return streamed_; }

  template <class Visitor>
  void visit(size_t shard, Visitor&& visitor) {
    Slot& slot = slots_[shard];
    std::byte* memory = slot.memory.empty() ? bring_in(slot, true) : slot.memory.data();
    visitor(Shard(format_, slot.positions, memory, slot.listed));
    if (slot.memory.empty()) put_away(slot, memory);
  }

  // Calls visitor(index, shard) for every shard, in parallel.
  template <class Visitor>
  void visit_all(Visitor&& visitor) {
    context_.parallel_for(
        shards(), [&](size_t s) { visit(s, [&](const Shard& shard) { visitor(s, shard); }); });
  }

 private:
  struct Slot {
    Range positions;
    Buffer<std::byte> memory;  // empty while it lives on disk
    ListedValues listed;
    MemoryBudget::Reservation reservation;
    const SpillFile* file = nullptr;
    uint64_t offset = 0;
  };

  void pack(const BinnedTable& table, const RowRun& run, const Shard& shard, size_t row) const;
  std::byte* bring_in(Slot& slot, bool was_written);
  void put_away(const Slot& slot, const std::byte* memory) const;

  Context& context_;
  RowLayout layout_;
  Shard::Format format_;
  size_t size_;
  std::vector<Slot> slots_;
  bool streamed_ = false;
  std::vector<std::unique_ptr<SpillFile>> files_;  // several, since writes to one take turns
  std::vector<Buffer<std::byte>> visiting_;        // by thread
  MemoryBudget::Reservation visiting_reservation_;
};

}  // namespace hedgerow
