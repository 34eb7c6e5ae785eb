// server/net/reply_budget.h: the room that all connections share for replies that wait to be read.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace hblite::net {

// Thread-safe. Holders are kept in the order in which their clients last read.
template <typename Holder>
class ReplyBudget {
 public:
  using Ticket = std::uint64_t;  // 0 for none.

  explicit ReplyBudget(std::size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // Keeps the ticket's place, or gives it the last.
  void Hold(Ticket& ticket, std::size_t bytes, std::weak_ptr<Holder> holder) {
    const std::lock_guard lock(mutex_);
    if (ticket == 0) ticket = ++last_ticket_;
    Share& share = shares_[ticket];
    held_bytes_ += bytes - share.bytes;
    share = {bytes, std::move(holder)};
  }

  void Release(Ticket& ticket) {
    const std::lock_guard lock(mutex_);
    if (const auto share = shares_.extract(std::exchange(ticket, 0))) {
      held_bytes_ -= share.mapped().bytes;
    }
  }

  // Null unless too much is held. One holder alone may have any amount.
  std::shared_ptr<Holder> Evict() {
    if (held_bytes_ <= limit_bytes_) return nullptr;
    const std::lock_guard lock(mutex_);
    if (held_bytes_ <= limit_bytes_ || shares_.size() < 2) return nullptr;
    const auto first = shares_.extract(shares_.begin());
    held_bytes_ -= first.mapped().bytes;
    return first.mapped().holder.lock();
  }

 private:
  struct Share {
    std::size_t bytes = 0;
    std::weak_ptr<Holder> holder{};
  };

  const std::size_t limit_bytes_;
  std::atomic<std::size_t> held_bytes_ = 0;
  std::mutex mutex_;
  std::map<Ticket, Share> shares_;
  Ticket last_ticket_ = 0;
};

}  // namespace hblite::net
