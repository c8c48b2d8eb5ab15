#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace hedgerow {

// A private file in the temporary folder (TMPDIR). It has no name, so it goes with its last user,
// even if the process is killed. Threads may read and write different parts of it at once.
class SpillFile {
 public:
  SpillFile();
  ~SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;

  int descriptor() const { return descriptor_; }

  // Returns the offset of `size` bytes that are the caller's own.
  uint64_t allot(uint64_t size) { return end_.fetch_add(size); }

  void write(uint64_t offset, std::span<const std::byte> bytes) const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;

 private:
  int descriptor_;
  std::atomic<uint64_t> end_ = 0;
};

}  // namespace hedgerow
