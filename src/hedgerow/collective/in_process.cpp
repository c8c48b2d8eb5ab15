#include "hedgerow/collective/in_process.h"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <optional>
#include <utility>

#include "hedgerow/core/error.h"

namespace hedgerow {

class InProcessGroup::Meeting {
 public:
  using Contributions = std::vector<std::string>;

  explicit Meeting(size_t size) : pending_(size) {}

  // Waits for every rank's bytes.
  std::shared_ptr<const Contributions> exchange(size_t rank, std::string bytes) {
    std::unique_lock lock(mutex_);
    const uint64_t round = rounds_;
    pending_[rank] = std::move(bytes);
    if (++arrived_ == pending_.size()) {
      complete_ = std::make_shared<Contributions>(std::exchange(pending_, Contributions(arrived_)));
      arrived_ = 0;
      ++rounds_;
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return rounds_ != round || failure_; });
    if (rounds_ == round) throw Error(ErrorKind::data, failure_.value_or(""));
    return complete_;
  }

  void abort(size_t rank, std::string_view reason) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = fmt::format("rank {} failed: {}", rank, reason);
    changed_.notify_all();
  }

  uint64_t rounds() const {
    const std::scoped_lock lock(mutex_);
    return rounds_;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Contributions pending_;
  std::shared_ptr<const Contributions> complete_;
  size_t arrived_ = 0;
  uint64_t rounds_ = 0;
  std::optional<std::string> failure_;
};

class InProcessGroup::Member : public Collective {
 public:
  Member(Meeting& meeting, size_t rank, size_t size)
      : meeting_(meeting), rank_(rank), size_(size) {}

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }

  void reduce(Parts parts, Operation operation) override {
    std::string own;
    for (const auto part : parts)
      own.append(reinterpret_cast<const char*>(part.data()), part.size_bytes());
    const auto all = meeting_.exchange(rank_, std::move(own));
    for (size_t other = 0; other < size_; ++other) {
      if (other == rank_) continue;
      if ((*all)[other].size() != (*all)[rank_].size()) {
        fail(ErrorKind::usage, "ranks {} and {} were not given the same job", rank_, other);
      }
      combine(parts, (*all)[other].data(), operation);
    }
  }

  std::vector<std::string> gather(std::string bytes) override {
    return *meeting_.exchange(rank_, std::move(bytes));
  }

  void abort(std::string_view reason) override { meeting_.abort(rank_, reason); }

 private:
  static void combine(Parts parts, const char* bytes, Operation operation) {
    for (const auto part : parts) {
      for (int64_t& value : part) {
        int64_t other = 0;
        std::memcpy(&other, std::exchange(bytes, bytes + sizeof(other)), sizeof(other));
        value = operation == Operation::sum ? value + other : std::max(value, other);
      }
    }
  }

  Meeting& meeting_;
  size_t rank_;
  size_t size_;
};

InProcessGroup::InProcessGroup(size_t size) : meeting_(std::make_unique<Meeting>(size)) {
  for (size_t rank = 0; rank < size; ++rank) {
    members_.push_back(std::make_unique<Member>(*meeting_, rank, size));
  }
}

InProcessGroup::~InProcessGroup() = default;

uint64_t InProcessGroup::rounds() const { return meeting_->rounds(); }

}  // namespace hedgerow
