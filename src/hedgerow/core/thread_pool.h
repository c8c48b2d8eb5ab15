#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace hedgerow {

// The threads of one job. They start on first use and end with the pool, so none outlives a call
// into the library, and a forked child has nothing to repair.
class ThreadPool {
 public:
  using Task = std::function<void(size_t index)>;

  // `interrupted` is polled between tasks, and only on the thread that calls `parallel_for`.
  ThreadPool(size_t threads, std::function<bool()> interrupted);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  size_t threads() const { return threads_; }

  // The running thread's number, below threads(): an index for per-thread scratch space.
  size_t worker() const;

  // Whether `parallel_for` would run everything on the calling thread.
  bool is_serial() const;

  // Starts task(0), task(1), ... in order and waits for them all. If several throw, the error is
  // that of the lowest index. Called from within a task, it runs on the calling thread.
  void parallel_for(size_t count, const Task& task);

  // Calls consume(i, make(i)) for each i, in order and on the calling thread. The results are made
  // in parallel, `per_thread` for each thread at a time, which bounds their memory.
  template <class Make, class Consume>
  void map_in_order(size_t count, size_t per_thread, Make make, Consume consume) {
    const size_t wave = per_thread * threads_;
    for (size_t first = 0; first < count; first += wave) {
      std::vector<decltype(make(first))> results(std::min(wave, count - first));
      parallel_for(results.size(), [&](size_t i) { results[i] = make(first + i); });
      for (size_t i = 0; i < results.size(); ++i) consume(first + i, results[i]);
    }
  }

  // Throws ErrorKind::interrupted once the user has asked to stop. Long tasks call it as they go.
  void check_interrupt();

 private:
  using Clock = std::chrono::steady_clock;

  void serve(size_t worker, uint64_t seen);
  void run_tasks();
  void poll_interrupt();

  size_t threads_;
  std::function<bool()> interrupted_;
  Clock::time_point next_poll_;
  std::atomic<bool> stopped_ = false;

  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  std::atomic<uint64_t> generation_ = 0;
  std::atomic<size_t> busy_ = 0;
  std::atomic<size_t> next_ = 0;
  const Task* task_ = nullptr;  // null tells the workers to end
  size_t count_ = 0;
  std::exception_ptr error_;
  size_t error_index_ = 0;
};

}  // namespace hedgerow
