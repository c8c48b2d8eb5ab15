#include "hedgerow/loader/batch_stream.h"

#include <algorithm>
#include <utility>

#include "hedgerow/core/error.h"

namespace hedgerow {
namespace {

constexpr size_t most_rounds_ahead = 4;

}  // namespace

BatchStream::BatchStream(std::shared_ptr<const Loader> loader, const Steps& steps)
    : loader_(std::move(loader)), producer_(&BatchStream::run, this, steps) {}

BatchStream::~BatchStream() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  producer_.join();
}

void BatchStream::run(const Steps& steps) {
  std::exception_ptr error;
  try {
    Context context(loader_->options().threads,
                    {.interrupted = [this] { return stopping_.load(); }},
                    loader_->options().memory);
    loader_->produce(steps, context, [&](std::vector<LoadedBatch> batches) {
      std::ranges::reverse(batches);
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return ready_.size() < most_rounds_ahead || stopping_; });
      if (stopping_) fail(ErrorKind::interrupted, "interrupted");
      if (!batches.empty()) ready_.push_back(std::move(batches));
      changed_.notify_all();
    });
  } catch (...) {
    error = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  error_ = error;
  finished_ = true;
  changed_.notify_all();
}

bool BatchStream::wait(std::chrono::milliseconds patience) {
  if (!taken_.empty()) return true;
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, patience, [&] { return finished_ || !ready_.empty(); }))
    return false;
  if (ready_.empty()) return true;
  taken_ = std::move(ready_.front());
  ready_.pop_front();
  changed_.notify_all();
  return true;
}

std::optional<LoadedBatch> BatchStream::next() {
  while (!wait(std::chrono::seconds(1))) continue;
  if (taken_.empty() && error_) std::rethrow_exception(std::exchange(error_, nullptr));
  if (taken_.empty()) return std::nullopt;
  LoadedBatch batch = std::move(taken_.back());
  taken_.pop_back();
  return batch;
}

}  // namespace hedgerow
