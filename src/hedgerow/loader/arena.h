#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <span>

#include "hedgerow/core/buffer.h"
#include "hedgerow/core/spill_file.h"

namespace hedgerow {

// Bytes addressed by offset: the first `resident` in memory, and the rest on disk. Threads may
// write different parts at once.
class Arena {
 public:
  explicit Arena(size_t resident) : memory_(resident) {}

  uint64_t allot(uint64_t size) { return end_.fetch_add(size); }

  // Null unless all `size` bytes are in memory.
  std::byte* in_memory(uint64_t offset, size_t size) const {
    return offset + size <= memory_.size() ? memory_.data() + offset : nullptr;
  }

  void write(uint64_t offset, std::span<const std::byte> bytes);
  void read(uint64_t offset, std::span<std::byte> bytes) const;

 private:
  size_t resident_part(uint64_t offset, size_t size) const {
    return offset < memory_.size() ? std::min(size, memory_.size() - offset) : 0;
  }

  Buffer<std::byte> memory_;
  std::atomic<uint64_t> end_ = 0;
  std::once_flag opened_;
  std::optional<SpillFile> file_;
};

}  // namespace hedgerow
