#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "hedgerow/core/context.h"

namespace hedgerow {

// Shows a job's progress and messages: a bar on a terminal, occasional plain lines elsewhere.
// Jobs that end quickly show no progress at all.
class Console {
 public:
  using Writer = std::function<void(std::string_view)>;

  // `columns` is the terminal's width, or zero when the output is not a terminal.
  Console(Writer write, size_t columns);

  void show(const Progress& progress);
  void message(std::string_view text);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  Writer write_;
  size_t columns_;
  bool bar_visible_ = false;
  std::string stage_;
  uint64_t stage_first_done_ = 0;
  Clock::time_point stage_start_;
  Clock::time_point last_shown_ = Clock::now();
};

}  // namespace hedgerow
