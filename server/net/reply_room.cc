#include "server/net/reply_room.h"

#include <algorithm>

namespace hblite::net {
namespace {

thread_local ReplyRoom::Share* current_share = nullptr;

}  // namespace

ReplyRoom::Share::Share(ReplyRoom& room) : room_(room) { current_share = this; }

ReplyRoom::Share::~Share() {
  current_share = nullptr;
  if (counted_bytes_ > 0) room_.claimed_bytes_ -= counted_bytes_;
}

std::size_t ClaimReplyRoom(std::size_t bytes) {
  if (current_share == nullptr) return bytes;
  std::size_t& own = current_share->counted_bytes_;
  if (bytes <= ReplyRoom::kFreeBytes + own) return bytes;
  ReplyRoom& room = current_share->room_;
  const std::size_t wanted = bytes - ReplyRoom::kFreeBytes - own;
  std::size_t all = room.claimed_bytes_;
  std::size_t granted = 0;
  do {
    const std::size_t left = room.limit_bytes_ - std::min(all, room.limit_bytes_);
    granted = all == own ? wanted : std::min(wanted, left);
  } while (!room.claimed_bytes_.compare_exchange_weak(all, all + granted));
  own += granted;
  return ReplyRoom::kFreeBytes + own;
}

}  // namespace hblite::net
