// server/net/inbox.h: cuts a stream into messages, which stay where they were read.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "server/net/session.h"

namespace hblite::net {

// The room that all connections share for large messages. Small ones never wait for it.
struct ByteBudget {
  explicit ByteBudget(std::size_t bytes) : limit(static_cast<std::int64_t>(bytes)), left(limit) {}

  [[nodiscard]] bool is_ample() const { return left > limit - limit / 4; }
  [[nodiscard]] bool is_short() const { return left < limit / 2; }

  const std::int64_t limit;
  std::atomic<std::int64_t> left;
};

struct Message {
  std::string_view bytes{};  // If refused, only its start.
  std::size_t full_size = 0;
  std::optional<Refusal> refusal{};
  std::shared_ptr<const void> owner{};  // Keeps `bytes` alive.
};

// Not thread-safe, but its messages may be used anywhere.
class Inbox {
 public:
  explicit Inbox(ByteBudget& budget) : budget_(budget) {}

  // Empty until the next message is all here. The rest of a refused one is dropped as it comes.
  std::optional<Message> Next(const Framing& framing);

  // Where to read to, once Next has come up empty.
  std::span<char> Room();
  void Filled(std::size_t bytes);

  [[nodiscard]] bool is_mid_message() const { return begin_ < end_ || to_drop_ > 0; }

  // Whether an unfinished message has some of the budget.
  [[nodiscard]] bool holds_room() const;

 private:
  bool MakeRoom(std::size_t wanted);
  void MoveToNewChunk(std::size_t capacity, std::int64_t charge);

  ByteBudget& budget_;
  std::shared_ptr<char[]> chunk_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;  // [begin_, end_) is read but not yet handed out.
  std::size_t end_ = 0;
  std::size_t to_drop_ = 0;
};

}  // namespace hblite::net
