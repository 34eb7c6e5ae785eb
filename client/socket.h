// client/socket.h: a blocking TCP connection whose every wait has a deadline.
#pragma once

#include <string_view>

#include "client/retry.h"
#include "wire/buffer.h"

struct addrinfo;

namespace hblite::client {

// Its calls throw a Failure that names the peer, or kClosed once the connection is closed.
class Socket {
 public:
  Socket(const Context& context, Address peer, Time deadline);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  void Send(std::string_view head, std::string_view tail, Time deadline);

  // Appends at least `min` bytes, and as many more as have come, up to `max`.
  void Receive(std::size_t min, std::size_t max, wire::Buffer& into, Time deadline);

  // An i32 length, and that many bytes, which it returns. A length over `max` is a bad reply.
  std::string ReceiveSized(std::size_t max, Time deadline);
  std::int32_t ReceiveInteger(Time deadline);

  // What a Receive would meet now.
  enum class Input { kNothing, kBytes, kEnd };
  [[nodiscard]] Input Peek() const;

  [[nodiscard]] const Address& peer() const { return peer_; }

 private:
  int Connect(const addrinfo& to, Time deadline);
  void CheckTime(Time deadline) const;
  [[noreturn]] void Fail(std::string_view cause) const;

  const Context& context_;
  const Address peer_;
  int fd_ = -1;
};

// `bytes` behind their length, as ReceiveSized takes them.
std::string Sized(std::string_view bytes);

}  // namespace hblite::client
