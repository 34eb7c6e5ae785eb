// server/net/reply_room.h: the room that all calls share for the replies that they are building.
#pragma once

#include <atomic>
#include <cstddef>

namespace hblite::net {

// Asks that the current call's reply may grow to `bytes`, and returns how large it may be. A small
// one always may, and so may one that is alone. The room is the call's until it ends.
std::size_t ClaimReplyRoom(std::size_t bytes);

inline bool HasReplyRoom(std::size_t bytes) { return ClaimReplyRoom(bytes) == bytes; }

// Thread-safe.
class ReplyRoom {
 public:
  // Any call may have this much, uncounted.
  static constexpr std::size_t kFreeBytes = 256 << 10;

  // While it lives, this thread's claims are for one call.
  class Share {
   public:
    explicit Share(ReplyRoom& room);
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

   private:
    friend std::size_t ClaimReplyRoom(std::size_t bytes);

    ReplyRoom& room_;
    std::size_t counted_bytes_ = 0;
  };

  explicit ReplyRoom(std::size_t limit_bytes) : limit_bytes_(limit_bytes) {}

 private:
  friend std::size_t ClaimReplyRoom(std::size_t bytes);

  const std::size_t limit_bytes_;
  std::atomic<std::size_t> claimed_bytes_ = 0;
};

}  // namespace hblite::net
