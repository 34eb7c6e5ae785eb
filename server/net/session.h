// server/net/session.h: a protocol's side of one connection, as the network sees it.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "wire/buffer.h"

namespace hblite::net {

// Takes one line, from any thread.
using Log = std::function<void(std::string_view)>;

// Finds the end of a message in a protocol whose messages need not start with their length.
class Meter {
 public:
  // Returns the size of the message that `unread` starts with; or, if that cannot be told yet, the
  // least that it could be. Asked again as more arrives, but never while a message is handled.
  virtual std::size_t Measure(std::string_view unread) = 0;

 protected:
  ~Meter() = default;
};

// Signs or encrypts a stream, in frames behind a u32 length that need not end where messages do.
class Wrapping {
 public:
  [[nodiscard]] virtual std::size_t max_frame_bytes() const = 0;

  // Each is called in the order of its direction's stream. An exception closes the connection.
  virtual void Wrap(std::string_view bytes, wire::Buffer& frames) = 0;
  virtual std::string Unwrap(std::string_view frame) = 0;

 protected:
  ~Wrapping() = default;
};

// How the next message is cut from the stream.
struct Framing {
  std::size_t fixed_bytes = 0;  // If 0 and there is no meter, a big-endian u32 length comes first.
  std::size_t max_bytes = 0;
  bool may_idle = false;    // The handshake is over, so silence is no fault.
  bool concurrent = false;  // Messages may overlap and be answered in any order. Final once true.
  Meter* meter = nullptr;   // If set, it gives the sizes, and messages are handed over whole.
  Wrapping* wrapping = nullptr;  // For this message, its reply and all that follow.
};

struct Reply {
  wire::Buffer head{};
  wire::Buffer body{};  // Follows the head; apart from it to spare a copy.
  bool close = false;   // Ends the connection once it has been sent.
};

enum class Refusal { kTooLarge, kServerBusy, kTooManyConnections };

class Session {
 public:
  virtual ~Session() = default;

  // Asked at the start, and after each message until it is concurrent.
  [[nodiscard]] virtual Framing framing() const = 0;

  // `message` is without its length. An exception closes the connection.
  virtual Reply Handle(std::string_view message) = 0;

  // Answers a message of which only `start` is kept. Of a wrapped frame nothing is kept.
  virtual Reply Refuse(Refusal /*why*/, std::string_view /*start*/, std::size_t /*bytes*/) {
    return {.close = true};
  }
};

}  // namespace hblite::net
