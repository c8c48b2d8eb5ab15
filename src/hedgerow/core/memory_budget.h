#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hedgerow/core/buffer.h"

namespace hedgerow {

// "512MB", "1.5 GiB" or a number of bytes. Empty means all that the process may use.
uint64_t parse_memory(std::string_view text);

// "1.2 GB"
std::string memory_text(uint64_t bytes);

// Accounts for the memory of one job that grows with its rows. What does not fit goes to disk.
class MemoryBudget {
 public:
  // Holds its bytes until the last copy goes.
  using Reservation = std::shared_ptr<const void>;

  explicit MemoryBudget(uint64_t limit) : limit_(limit) {}

  uint64_t limit() const { return limit_; }

  // Null if the total would pass `share` of the limit.
  Reservation reserve(uint64_t bytes, double share);

  // A read-only copy that is mapped from a spill file.
  std::shared_ptr<const std::byte> spill(std::span<const std::byte> bytes);

  // Uninitialised, and in memory if there is room. Otherwise it is mapped from a spill file.
  template <class T>
  Buffer<T> allocate(size_t size) {
    return {allocate_bytes(size * sizeof(T)), size};
  }

  // Lets go of the mapped pages that have been read. They come back if they are read again.
  void trim();

 private:
  class Segment;

  std::shared_ptr<void> allocate_bytes(size_t bytes);
  std::pair<std::shared_ptr<Segment>, uint64_t> allot(size_t bytes);

  uint64_t limit_;
  std::shared_ptr<std::atomic<uint64_t>> used_ = std::make_shared<std::atomic<uint64_t>>();
  std::mutex mutex_;
  std::vector<std::weak_ptr<Segment>> segments_;
};

}  // namespace hedgerow
