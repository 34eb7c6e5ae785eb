// server/net/channel.h: one connection: it reads messages, has its session answer, and writes back.
//
// Asio is slow to compile, so only network.cc includes this.
#pragma once

#include <fmt/core.h>

#include <array>
#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>
#include <deque>
#include <mutex>
#include <optional>

#include "server/net/dispatcher.h"
#include "server/net/inbox.h"
#include "server/net/network.h"
#include "server/net/reply_budget.h"
#include "server/net/reply_room.h"
#include "server/net/unwrapped_inbox.h"

namespace hblite::net {

class Channel;

// What all connections share. It outlives them.
struct Hub {
  NetworkLimits limits;
  Log log;
  ByteBudget request_budget{limits.request_bytes};
  ReplyRoom reply_room{limits.unsent_total_bytes};
  ReplyBudget<Channel> reply_budget{limits.unsent_total_bytes};
  std::atomic<int> connections = 0;
  std::atomic<int> refused_connections = 0;
  Dispatcher* dispatcher = nullptr;
};

// One connection. Asio's handlers and the dispatcher's tasks own it between them.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  Channel(Hub& hub, asio::ip::tcp::socket socket, std::unique_ptr<Session> session, bool refused)
      : hub_(hub),
        refused_(refused),
        session_(std::move(session)),
        socket_(std::move(socket)),
        stall_timer_(socket_.get_executor()),
        pace_timer_(socket_.get_executor()),
        framing_(session_->framing()),
        inbox_(hub.request_budget),
        unwrapped_(hub.request_budget) {
    ++(refused_ ? hub_.refused_connections : hub_.connections);
  }

  ~Channel() { FreePlace(); }

  void Start() {
    const std::lock_guard lock(mutex_);
    asio::error_code ignored;
    socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    socket_.non_blocking(true, ignored);
    WatchForStall();
    Advance();
  }

 private:
  static constexpr int kMaxRunningCalls = 64;  // So that one connection cannot take every thread.
  static constexpr std::size_t kSmallReplyBytes = 32 << 10;
  static constexpr std::size_t kLeastProgressBytes = 8 << 10;  // In each period of the stall timer.
  static constexpr std::chrono::seconds kPacePeriod{2};
  static constexpr std::size_t kLeastPaceBytes = 256 << 10;  // In each of those.

  // Takes whatever step is due after a change of state.
  void Advance() {
    if (!socket_.is_open()) return;
    if (closing_) {
      if (running_ == 0 && unsent_.empty()) Close();
      return;
    }
    if (reading_ || next_ || running_ >= (framing_.concurrent ? kMaxRunningCalls : 1) ||
        unsent_bytes_ > hub_.limits.unsent_bytes) {
      return;
    }
    next_ = framing_.wrapping != nullptr ? unwrapped_.Next(framing_) : inbox_.Next(framing_);
    if (!next_ && framing_.wrapping != nullptr) {
      next_ = inbox_.Next({.max_bytes = framing_.wrapping->max_frame_bytes()});
      if (next_ && !next_->refusal) return Unwrap(*std::exchange(next_, std::nullopt));
    }
    if (next_) {
      ++running_;
      hub_.dispatcher->Post([self = shared_from_this()] { self->ServeNext(); });
    } else {
      Read();
    }
  }

  void Read() {
    reading_ = true;
    if (HoldsRoom() && !std::exchange(paced_, true)) WatchPace();
    const std::span<char> room = inbox_.Room();
    socket_.async_read_some(asio::buffer(room.data(), room.size()),
                            [self = shared_from_this()](asio::error_code error, std::size_t bytes) {
                              const std::lock_guard lock(self->mutex_);
                              self->reading_ = false;
                              self->moved_bytes_ += bytes;
                              self->paced_bytes_ += bytes;
                              self->inbox_.Filled(bytes);
                              if (error) self->closing_ = true;
                              self->Advance();
                            });
  }

  // As a task, for a frame may be as large as a request. It stands for a read.
  void Unwrap(const Message& frame) {
    reading_ = true;
    hub_.dispatcher->Post([self = shared_from_this(), frame, wrapping = framing_.wrapping] {
      std::string bytes;
      const bool intact = self->Try([&] { bytes = wrapping->Unwrap(frame.bytes); });
      const std::lock_guard lock(self->mutex_);
      self->reading_ = false;
      self->unwrapped_.Add(std::move(bytes));
      if (!intact) self->closing_ = true;
      self->Advance();
    });
  }

  void ServeNext() {
    std::unique_lock lock(mutex_);
    std::optional<Message> message = std::exchange(next_, std::nullopt);
    Wrapping* wrapping = framing_.wrapping;
    if (refused_ && framing_.may_idle) {
      message->refusal = Refusal::kTooManyConnections;
      closing_ = true;
    }
    moved_bytes_ += kLeastProgressBytes;
    Advance();
    lock.unlock();
    Reply reply = Answer(*message);
    message.reset();
    std::unique_lock in_turn(wrap_mutex_, std::defer_lock);
    if (wrapping != nullptr) {
      in_turn.lock();
      reply = Wrapped(*wrapping, std::move(reply));
    }
    lock.lock();

    --running_;
    if (!framing_.concurrent) framing_ = session_->framing();
    if (reply.close) closing_ = true;
    Enqueue(std::move(reply.head));
    Enqueue(std::move(reply.body));
    // Calls that came in one read are answered in one write.
    if (unsent_bytes_ > kSmallReplyBytes || !hub_.dispatcher->HasBacklog()) {
      Write();
    } else if (!std::exchange(write_posted_, true)) {
      hub_.dispatcher->PostAfterBacklog([self = shared_from_this()] {
        const std::lock_guard posted_lock(self->mutex_);
        self->write_posted_ = false;
        self->Write();
        self->Advance();
      });
    }
    if (awaiting_room_) HoldUnsent();
    Advance();
    lock.unlock();
    while (const std::shared_ptr<Channel> deaf = hub_.reply_budget.Evict()) deaf->CutOff();
  }

  void HoldUnsent() {
    hub_.reply_budget.Hold(ticket_, unsent_bytes_ + sent_of_first_, weak_from_this());
  }

  void CutOff() {
    hub_.log("Closing a connection whose client does not read; see hblite.server.max.unsent.total");
    const std::lock_guard lock(mutex_);
    Close();
  }

  Reply Answer(const Message& message) {
    const ReplyRoom::Share room(hub_.reply_room);
    Reply reply{.close = true};
    Try([&] {
      reply = message.refusal ? session_->Refuse(*message.refusal, message.bytes, message.full_size)
                              : session_->Handle(message.bytes);
    });
    return reply;
  }

  Reply Wrapped(Wrapping& wrapping, Reply plain) {
    // A frame has its cost at both ends, so a small reply gets only one.
    if (plain.body.size() <= kSmallReplyBytes)
      plain.head.Append(std::exchange(plain.body, {}).view());
    Reply reply{.close = plain.close};
    const bool wrapped = Try([&] {
      wrapping.Wrap(plain.head.view(), reply.head);
      wrapping.Wrap(plain.body.view(), reply.body);
    });
    return wrapped ? std::move(reply) : Reply{.close = true};
  }

  // Returns false if the connection must close.
  template <typename Step>
  bool Try(const Step& step) {
    try {
      step();
      return true;
    } catch (const std::exception& failure) {
      hub_.log(fmt::format("Closing a connection: {}", failure.what()));
      return false;
    }
  }

  void Enqueue(wire::Buffer bytes) {
    if (bytes.empty() || !socket_.is_open()) return;
    unsent_bytes_ += bytes.size();
    if (!unsent_.empty() && unsent_.back().size() + bytes.size() <= kSmallReplyBytes) {
      unsent_.back().Append(bytes.view());
    } else {
      unsent_.push_back(std::move(bytes));
    }
  }

  // Sends what the socket will take now, and the rest when it will.
  void Write() {
    while (!unsent_.empty() && !awaiting_room_) {
      std::array<asio::const_buffer, 4> parts;
      for (std::size_t i = 0; i < std::min(parts.size(), unsent_.size()); ++i) {
        parts[i] = asio::buffer(unsent_[i].view().substr(i == 0 ? sent_of_first_ : 0));
      }
      asio::error_code error;
      Sent(socket_.write_some(parts, error));
      if (error == asio::error::would_block) return AwaitRoom();
      if (error) return Close();
    }
  }

  void Sent(std::size_t bytes) {
    moved_bytes_ += bytes;
    unsent_bytes_ -= bytes;
    sent_of_first_ += bytes;
    while (!unsent_.empty() && sent_of_first_ >= unsent_.front().size()) {
      sent_of_first_ -= unsent_.front().size();
      unsent_.pop_front();
    }
  }

  void AwaitRoom() {
    awaiting_room_ = true;
    HoldUnsent();
    socket_.async_wait(asio::ip::tcp::socket::wait_write,
                       [self = shared_from_this()](asio::error_code) {
                         const std::lock_guard lock(self->mutex_);
                         self->awaiting_room_ = false;
                         self->hub_.reply_budget.Release(self->ticket_);
                         self->Write();
                         self->Advance();
                       });
  }

  void WatchForStall() {
    stall_timer_.expires_after(hub_.limits.stall);
    stall_timer_.async_wait([self = shared_from_this()](asio::error_code) {
      const std::lock_guard lock(self->mutex_);
      if (!self->socket_.is_open()) return;
      if (!self->HasStalled()) return self->WatchForStall();
      self->hub_.log("Closing a connection whose client has stalled");
      self->Close();
    });
  }

  // Asked once a period. In a handshake nothing counts as progress, so it has two periods in all.
  bool HasStalled() {
    const bool progressed = std::exchange(moved_bytes_, 0) >= kLeastProgressBytes && may_idle();
    const bool awaited = std::exchange(awaited_client_, AwaitsClient());
    return awaited && awaited_client_ && !progressed;
  }

  // While others may need the room that its request holds, a client has less time.
  void WatchPace() {
    paced_bytes_ = 0;
    pace_timer_.expires_after(kPacePeriod);
    pace_timer_.async_wait([self = shared_from_this()](asio::error_code) {
      const std::lock_guard lock(self->mutex_);
      self->paced_ = self->socket_.is_open() && self->HoldsRoom();
      if (!self->paced_) return;
      asio::error_code ignored;
      if (!self->hub_.request_budget.is_short() || self->paced_bytes_ >= kLeastPaceBytes ||
          !self->reading_ || self->socket_.available(ignored) > 0) {
        return self->WatchPace();
      }
      self->hub_.log(
          "Closing a connection whose large request has stalled; see "
          "hbase.ipc.server.max.callqueue.size");
      self->Close();
    });
  }

  [[nodiscard]] bool HoldsRoom() const { return inbox_.holds_room() || unwrapped_.holds_room(); }

  [[nodiscard]] bool may_idle() const { return framing_.may_idle && !refused_; }

  [[nodiscard]] bool AwaitsClient() const {
    const bool is_mid_message = inbox_.is_mid_message() || unwrapped_.is_mid_message();
    return awaiting_room_ || (reading_ && (!may_idle() || is_mid_message));
  }

  void FreePlace() {
    if (socket_.is_open()) --(refused_ ? hub_.refused_connections : hub_.connections);
  }

  // Its place is free at once, though a thread that has served it may hold it for a while yet.
  void Close() {
    FreePlace();
    asio::error_code ignored;
    socket_.close(ignored);
    stall_timer_.cancel();
    pace_timer_.cancel();
    unsent_.clear();
    unsent_bytes_ = sent_of_first_ = 0;
  }

  Hub& hub_;
  const bool refused_;  // Its first call is answered with the reason, and ends it.
  const std::unique_ptr<Session> session_;

  std::mutex wrap_mutex_;  // Held until a reply is queued, so frames go out as they were numbered.
  std::mutex mutex_;       // Guards all below, and is taken before the dispatcher's.
  asio::ip::tcp::socket socket_;
  asio::steady_timer stall_timer_;
  asio::steady_timer pace_timer_;
  Framing framing_;
  Inbox inbox_;
  UnwrappedInbox unwrapped_;
  std::optional<Message> next_;  // Set while its task waits in the dispatcher.
  int running_ = 0;              // Counts `next_` too.
  std::deque<wire::Buffer> unsent_;
  std::size_t unsent_bytes_ = 0;
  std::size_t sent_of_first_ = 0;
  ReplyBudget<Channel>::Ticket ticket_ = 0;  // While it awaits room.
  std::size_t moved_bytes_ = 0;              // Since the stall timer was set,
  bool awaited_client_ = false;              // and at that moment.
  std::size_t paced_bytes_ = 0;              // Read since the pace timer was set,
  bool paced_ = false;                       // if it is.
  bool reading_ = false;
  bool awaiting_room_ = false;
  bool write_posted_ = false;
  bool closing_ = false;  // No further message will be served.
};

}  // namespace hblite::net
