#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hedgerow/collective/collective.h"

namespace hedgerow {

struct Address {
  std::string host;
  uint16_t port = 0;
};

// Ranks that are processes, each with a TLS connection to every other. Make one, send its `port`
// to the others by some other means, and `connect`. If any rank or link fails, every rank's next
// call fails, naming it.
class Network : public Collective {
 public:
  using Seconds = std::chrono::duration<double>;

  enum class Fault {
    none,
    own,   // this rank aborted
    peer,  // another rank did
    link   // a peer could not be reached, died or went silent
  };

  // Listens on the first free port from `own.port` on; zero means any. `key` is the job's 32 secret
  // bytes. `timeout` bounds connecting, and the silence of a peer. Peers send heartbeats while
  // they compute, so one that is merely slow has a hundred times as long for each round.
  Network(const Address& own, std::string_view key, Seconds timeout);
  ~Network() override;

  uint16_t port() const;

  // Waits until every rank has joined, and stops listening.
  void connect(size_t rank, std::vector<Address> all);

  // Sends what is still unsent, and leaves.
  void close();

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }
  std::vector<std::string> exchange(std::vector<std::string> to_each) override;
  void abort(std::string_view reason) override;

  // The cause of the first failure.
  Fault fault() const;

  uint64_t rounds() const { return rounds_; }
  uint64_t bytes_sent() const { return bytes_sent_; }
  uint64_t bytes_received() const { return bytes_received_; }

 private:
  class Mesh;

  std::unique_ptr<Mesh> mesh_;
  size_t rank_ = 0;
  size_t size_ = 1;
  uint64_t rounds_ = 0;
  uint64_t bytes_sent_ = 0;
  uint64_t bytes_received_ = 0;
};

}  // namespace hedgerow
