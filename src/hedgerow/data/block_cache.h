#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "hedgerow/core/spill_file.h"
#include "hedgerow/data/block.h"

namespace hedgerow {

struct StorageLevel {
  bool memory = true;
  bool disk = true;
  bool compressed = false;

  // Takes Spark's names too, in any case. One process has no use for their replicas.
  static StorageLevel named(std::string_view name);
  std::string_view name() const;
  bool operator==(const StorageLevel&) const = default;
};

// All the checkpoints of a process share one budget: by default, half of what it may use. Lowering
// it evicts at once.
void set_checkpoint_memory(uint64_t bytes);

// The blocks of one checkpoint. To make room, the least recently used of other checkpoints' are
// evicted: to disk if their level allows, and otherwise to nothing. It is safe for threads.
class BlockSet {
 public:
  explicit BlockSet(StorageLevel level);
  ~BlockSet();
  BlockSet(const BlockSet&) = delete;
  BlockSet& operator=(const BlockSet&) = delete;

  // Keeps the block if there is room, and returns false if it differs from an earlier one there.
  bool put(size_t index, const BlockBytes& bytes);

  // Null if the block was dropped or is damaged.
  BlockBytes get(size_t index);

  struct Usage {
    uint64_t in_memory = 0;
    uint64_t on_disk = 0;
    size_t dropped_blocks = 0;
  };
  Usage usage() const;

 private:
  friend class BlockCache;

  struct Entry {
    uint64_t hash = 0;  // of the plain bytes
    size_t plain_size = 0;
    size_t stored_size = 0;
    BlockBytes in_memory;
    std::optional<uint64_t> offset;  // on disk
    uint64_t last_use = 0;
  };

  void write_to_disk(Entry& entry, std::string_view stored);

  StorageLevel level_;
  std::vector<Entry> entries_;  // under the cache's lock
  std::unique_ptr<SpillFile> file_;
};

}  // namespace hedgerow
