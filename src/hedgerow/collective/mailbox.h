#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "hedgerow/collective/network.h"

namespace hedgerow {

// What a network's own thread has heard from the peers, for the thread that waits on them.
class Mailbox {
 public:
  using Fault = Network::Fault;
  using Seconds = Network::Seconds;

  Mailbox(size_t rank, const std::vector<Address>& all);

  void note_joined(size_t peer);
  void note_gone(size_t peer);
  void deliver(size_t peer, std::string message);

  // Only the first failure is kept.
  void note_failure(Fault fault, std::string text);
  Fault fault() const;
  std::string failure() const;

  // "rank 2 (10.0.0.7:41022)"
  const std::string& name_of(size_t peer) const { return peers_[peer].name; }

  // These two throw the job's failure, or one that names the peer that is late.
  void await_everyone(Seconds limit);
  std::vector<std::string> take_one_from_each(Seconds limit);

  void await_departures(Seconds limit);

 private:
  struct Peer {
    std::string name;
    std::deque<std::string> messages;
    bool has_joined = false;
    bool is_gone = false;
  };

  template <class Test>
  void await_each(std::unique_lock<std::mutex>& lock, Test is_ready, Seconds limit,
                  std::string_view action);

  size_t rank_;
  std::vector<Peer> peers_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Fault fault_ = Fault::none;
  std::string failure_;
};

}  // namespace hedgerow
