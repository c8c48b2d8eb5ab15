#include "hedgerow/core/thread_pool.h"

#include <algorithm>
#include <utility>

#include "hedgerow/core/error.h"
#include "hedgerow/core/spin_lock.h"

namespace hedgerow {
namespace {

constexpr auto poll_interval = std::chrono::milliseconds(25);

struct Membership {
  const ThreadPool* pool = nullptr;
  size_t worker = 0;
};
thread_local Membership membership;

}  // namespace

ThreadPool::ThreadPool(size_t threads, std::function<bool()> interrupted)
    : threads_(threads),
      interrupted_(std::move(interrupted)),
      next_poll_(Clock::now() + poll_interval) {}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    task_ = nullptr;
    ++generation_;
  }
  started_.notify_all();
  for (std::thread& thread : workers_) thread.join();
}

size_t ThreadPool::worker() const { return membership.pool == this ? membership.worker : 0; }

bool ThreadPool::is_serial() const { return threads_ == 1 || membership.pool == this; }

void ThreadPool::parallel_for(size_t count, const Task& task) {
  if (count <= 1 || is_serial()) {
    for (size_t index = 0; index < count; ++index) {
      check_interrupt();
      task(index);
    }
    return;
  }
  while (workers_.size() + 1 < std::min(count, threads_)) {
    workers_.emplace_back(&ThreadPool::serve, this, workers_.size() + 1, generation_.load());
  }
  {
    const std::scoped_lock lock(mutex_);
    task_ = &task;
    count_ = count;
    next_ = 0;
    busy_ = workers_.size();
    ++generation_;
  }
  started_.notify_all();

  const Membership outer = std::exchange(membership, {this, 0});
  run_tasks();
  membership = outer;

  const auto idle = [this] { return busy_ == 0; };
  for (bool done = spin_until(idle); !done; poll_interrupt()) {
    std::unique_lock lock(mutex_);
    done = finished_.wait_for(lock, poll_interval, idle);
  }
  const std::exception_ptr error = std::exchange(error_, nullptr);
  check_interrupt();
  if (error) std::rethrow_exception(error);
}

void ThreadPool::check_interrupt() {
  if (worker() == 0) poll_interrupt();
  if (stopped_) fail(ErrorKind::interrupted, "interrupted");
}

void ThreadPool::poll_interrupt() {
  if (!interrupted_ || stopped_ || Clock::now() < next_poll_) return;
  stopped_ = interrupted_();
  next_poll_ = Clock::now() + poll_interval;
}

void ThreadPool::serve(size_t worker, uint64_t seen) {
  membership = {this, worker};
  for (;; ++seen) {
    const auto has_work = [&] { return generation_ != seen; };
    if (!spin_until(has_work)) {
      std::unique_lock lock(mutex_);
      started_.wait(lock, has_work);
    }
    if (task_ == nullptr) return;
    run_tasks();
    if (--busy_ == 0) {
      const std::scoped_lock lock(mutex_);
      finished_.notify_one();
    }
  }
}

void ThreadPool::run_tasks() {
  for (size_t index = next_++; index < count_; index = next_++) {
    try {
      check_interrupt();
      (*task_)(index);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_ || index < error_index_) {
        error_ = std::current_exception();
        error_index_ = index;
      }
      next_ = count_;
    }
  }
}

}  // namespace hedgerow
