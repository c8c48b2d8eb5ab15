#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "hedgerow/boost/objective.h"
#include "hedgerow/boost/shard.h"
#include "hedgerow/core/buffer.h"
#include "hedgerow/core/spill_file.h"
#include "hedgerow/model/binner.h"

namespace hedgerow {

// One rank's training rows, as shards that threads can work on without a word between them.
// Shards that the memory budget has no room for live on disk, and are read in for each visit.
class Rows {
 public:
  Rows(const Examples& examples, bool weighted, double intercept, const Binner& binner,
       const Objective& objective, Context& context);

  size_t size() const { return size_; }
  size_t shards() const { return slots_.size(); }
  size_t rows_in(size_t shard) const { return slots_[shard].rows; }
  const Objective& objective() const { return objective_; }

  // If so, a shard is valid only during its visit, and may have one visitor at a time.
  bool is_streamed() const { return streamed_; }

  template <class Visitor>
  void visit(size_t shard, Visitor&& visitor) {
    Slot& slot = slots_[shard];
    std::byte* memory = slot.memory.empty() ? bring_in(slot, true) : slot.memory.data();
    visitor(Shard(format_, slot.rows, memory));
    if (slot.memory.empty()) put_away(slot, memory);
  }

 private:
  struct Slot {
    size_t rows = 0;
    Buffer<std::byte> memory;  // empty while it lives on disk
    MemoryBudget::Reservation reservation;
    const SpillFile* file = nullptr;
    uint64_t offset = 0;
  };

  std::byte* bring_in(Slot& slot, bool was_written);
  void put_away(const Slot& slot, const std::byte* memory) const;

  const Objective& objective_;
  Context& context_;
  Shard::Format format_;
  size_t size_;
  std::vector<Slot> slots_;
  bool streamed_ = false;
  std::vector<std::unique_ptr<SpillFile>> files_;  // several, since writes to one take turns
  std::vector<Buffer<std::byte>> visiting_;        // by thread
  MemoryBudget::Reservation visiting_reservation_;
};

}  // namespace hedgerow
