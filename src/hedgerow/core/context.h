#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "hedgerow/core/memory_budget.h"
#include "hedgerow/core/thread_pool.h"

namespace hedgerow {

struct Progress {
  std::string_view stage;
  uint64_t done = 0;
  uint64_t total = 0;                   // zero when unknown
  std::function<std::string()> detail;  // called only if the progress is shown
};

// How a job talks to whoever started it. Each callback is optional and runs on the caller's thread.
struct Observer {
  std::function<void(const Progress&)> progress;
  std::function<void(std::string_view)> message;
  std::function<bool()> interrupted;
};

// The threads, the memory and the observer of one call into the library.
class Context : public ThreadPool {
 public:
  // Zero threads, and no `memory`, mean all that the process may use.
  explicit Context(int64_t threads = 0, Observer observer = {}, std::string_view memory = {});

  MemoryBudget& memory() const { return memory_; }

  void report(const Progress& progress) const;
  void message(std::string_view text) const;

 private:
  Observer observer_;
  mutable MemoryBudget memory_;
};

}  // namespace hedgerow
