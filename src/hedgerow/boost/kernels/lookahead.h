#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace hedgerow::kernels {

// Memory that will soon be wanted. A loop that is bound by arithmetic fetches a little of it at
// each step, so that the two costs overlap.
class Lookahead {
 public:
  void clear() {
    pieces_.clear();
    current_ = {};
    next_piece_ = lines_ = 0;
  }

  void add(const void* memory, size_t bytes) {
    pieces_.emplace_back(static_cast<const std::byte*>(memory), bytes);
    lines_ += bytes / line + 1;
  }

  // Sets the pace to finish in this many steps, or as near as the memory can keep up with.
  void spread_over(size_t steps) {
    constexpr size_t most_lines = 24;
    step_bytes_ = line * std::min(lines_ / (steps + 1) + 1, most_lines);
  }

  [[gnu::always_inline]] void step() {
    if (current_.empty()) {
      if (next_piece_ == pieces_.size()) return;
      current_ = pieces_[next_piece_++];
    }
    const size_t bytes = std::min(step_bytes_, current_.size());
    for (size_t at = 0; at < bytes; at += line) __builtin_prefetch(current_.data() + at, 0, 2);
    current_ = current_.subspan(bytes);
  }

 private:
  static constexpr size_t line = 64;

  std::vector<std::span<const std::byte>> pieces_;
  std::span<const std::byte> current_;
  size_t next_piece_ = 0;
  size_t lines_ = 0;
  size_t step_bytes_ = line;
};

}  // namespace hedgerow::kernels
