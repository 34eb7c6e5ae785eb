// server/net/network.h: listening sockets and their connections. The only user of Asio.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/net/session.h"

namespace hblite::net {

struct NetworkLimits {
  int connections = 1000;

  // For all messages over 32 KiB that are being read or served. Past it they are refused.
  std::size_t request_bytes = std::size_t{1} << 30;

  // Past this, a connection's further calls wait until its client reads.
  std::size_t unsent_bytes = std::size_t{16} << 20;

  // For all connections. Past it, those whose clients have not read for longest are cut off.
  std::size_t unsent_total_bytes = std::size_t{1} << 30;

  // A client that all but stops for this long in a message or a reply is cut off. A handshake may
  // take twice this.
  std::chrono::milliseconds stall = std::chrono::minutes(1);
};

// Throws kIllegalArgument, as Network does, unless `address` is an IP address or "localhost".
bool IsLoopback(const std::string& address);

class Network {
 public:
  using NewSession = std::function<std::unique_ptr<Session>()>;

  Network(const std::string& address, const NetworkLimits& limits, Log log);

  // Lets running calls finish, then closes every socket.
  ~Network();

  // The address, or this machine's name if that stands for all of its addresses.
  [[nodiscard]] std::string Host() const;

  // Port 0 takes a free port. Returns the port, or throws kIo naming it and its `purpose`.
  std::uint16_t Listen(std::string_view purpose, std::uint16_t port, NewSession new_session);

  // Starts to serve. `chore` runs once a second.
  void Start(std::function<void()> chore);

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Catches SIGTERM and SIGINT for as long as it lives.
class TerminationSignal {
 public:
  TerminationSignal();
  ~TerminationSignal();

  void Wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hblite::net
