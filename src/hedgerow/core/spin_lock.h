#pragma once

#include <atomic>
#include <thread>

namespace hedgerow {

// Polls for a while, and says whether `condition` came true. The steps of a small tree are
// microseconds apart, far less than it costs to sleep and wake.
template <class Condition>
bool spin_until(Condition condition) {
  constexpr int pauses = 300;
  constexpr int yields = 1000;  // in case the thread that is awaited has no core of its own
  for (int i = 0; i < pauses + yields; ++i) {
    if (condition()) return true;
    if (i >= pauses) std::this_thread::yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return false;
}

// A mutex for sections of microseconds.
class SpinLock {
 public:
  void lock() {
    while (!spin_until([this] {
      return !held_.test(std::memory_order_relaxed) &&
             !held_.test_and_set(std::memory_order_acquire);
    })) {
    }
  }
  void unlock() { held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag held_;
};

}  // namespace hedgerow
