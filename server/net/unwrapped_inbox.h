// server/net/unwrapped_inbox.h: cuts messages from what the frames of a wrapped stream held.
#pragma once

#include <string>
#include <utility>

#include "server/net/inbox.h"

namespace hblite::net {

// The limits of an Inbox hold for these messages too. Not thread-safe.
class UnwrappedInbox {
 public:
  explicit UnwrappedInbox(ByteBudget& budget) : inbox_(budget) {}

  // Only once Next has come up empty.
  void Add(std::string bytes) {
    bytes_ = std::move(bytes);
    taken_ = 0;
  }

  std::optional<Message> Next(const Framing& framing) {
    for (;;) {
      if (std::optional<Message> message = inbox_.Next(framing)) return message;
      if (bytes_.empty()) return std::nullopt;
      const std::span<char> room = inbox_.Room();
      const std::size_t count = bytes_.copy(room.data(), room.size(), taken_);
      inbox_.Filled(count);
      taken_ += count;
      if (taken_ == bytes_.size()) std::string().swap(bytes_);
    }
  }

  [[nodiscard]] bool is_mid_message() const { return inbox_.is_mid_message(); }
  [[nodiscard]] bool holds_room() const { return inbox_.holds_room(); }

 private:
  Inbox inbox_;
  std::string bytes_;
  std::size_t taken_ = 0;
};

}  // namespace hblite::net
