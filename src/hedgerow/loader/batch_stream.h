#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "hedgerow/loader/loader.h"

namespace hedgerow {

// One pass over a loader, made ahead by threads that end when the stream does.
class BatchStream {
 public:
  BatchStream(std::shared_ptr<const Loader> loader, const Steps& steps);
  ~BatchStream();

  const Loader& loader() const { return *loader_; }

  // Whether `next` would return at once, after waiting for that up to `patience`.
  bool wait(std::chrono::milliseconds patience);

  // Nothing at the end. A worker's error is thrown here, in the place of the batch that it spoilt.
  std::optional<LoadedBatch> next();

 private:
  void run(const Steps& steps);

  std::shared_ptr<const Loader> loader_;
  std::vector<LoadedBatch> taken_;  // by the consumer, in reverse

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::vector<LoadedBatch>> ready_;
  bool finished_ = false;
  std::exception_ptr error_;
  std::atomic<bool> stopping_ = false;
  std::thread producer_;
};

}  // namespace hedgerow
