// One connection between two ranks. It carries frames: a header, and at most 256 KiB of a message.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <utility>

#include <asio/awaitable.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ssl/stream.hpp>

namespace hedgerow {

// Used only on the thread that runs its stream's executor.
class Link {
 public:
  using Stream = asio::ssl::stream<asio::ip::tcp::socket>;
  using Clock = std::chrono::steady_clock;

  // After `farewell` or `lost` the link is closed.
  struct Events {
    std::function<void(std::string message)> message;
    std::function<void(std::string reason)> farewell;  // the reason is empty if all went well
    std::function<void(std::string cause)> lost;
  };

  explicit Link(Stream stream) : stream_(std::move(stream)) {}

  Stream& stream() { return stream_; }

  // Call once the handshake is done.
  void start(Events events);
  bool is_open() const { return is_open_; }

  void send(std::string message);

  // The last thing sent. The peer closes the link once it has read this, so nothing is cut short.
  void send_farewell(std::string reason);
  bool has_said_farewell() const { return has_said_farewell_; }

  // Shows the peer that this side is alive, and gives the link up if the peer has not done so.
  void keep_alive(Clock::duration longest_silence);

  void close();

 private:
  enum class Kind : uint32_t { part, last_part, heartbeat, farewell };

  struct Header {
    Kind kind;
    uint32_t size;
  };

  struct Outgoing {
    Kind kind;
    std::string bytes;
  };

  void enqueue(Kind kind, std::string bytes);
  void give_up(std::string cause);
  asio::awaitable<void> read_frames();
  asio::awaitable<void> write_frames();

  Stream stream_;
  Events events_;
  std::deque<Outgoing> outbox_;
  Clock::time_point last_heard_;
  bool is_open_ = false;
  bool has_said_farewell_ = false;
};

}  // namespace hedgerow
