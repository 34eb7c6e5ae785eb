#include "io/write_clock.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/atomic_max.h"

namespace hblite::io {

using std::chrono::milliseconds;

WriteClock::WriteClock(Clock& clock, std::function<void(std::string_view)> warn)
    : clock_(clock), warn_(std::move(warn)) {}

std::int64_t WriteClock::Now() {
  return manual_.mode() == ClockState::Mode::kSystem ? SystemNow() : state().now_ms;
}

ClockState WriteClock::state() {
  const ClockState manual = manual_.state();
  return manual.mode == ClockState::Mode::kSystem ? ClockState{.now_ms = SystemNow()} : manual;
}

std::int64_t WriteClock::SystemNow() {
  // Read before the wall clock, or another thread's later reading would look like a step back.
  const std::int64_t last = last_now_;
  const std::int64_t wall = clock_.WallMillis();
  if (clock_.IsFrozen()) return std::max<std::int64_t>(wall, 0);
  if (wall < last || behind_) return NowWhileBehind();
  RaiseTo(last_now_, wall);
  return wall;
}

std::int64_t WriteClock::NowWhileBehind() {
  std::unique_lock lock(mutex_);
  const std::int64_t last = last_now_;
  const std::int64_t wall = clock_.WallMillis();
  const bool was_behind = behind_;
  if (!was_behind) anchor_ = {last, clock_.Monotonic()};
  const std::int64_t own =
      anchor_.time + duration_cast<milliseconds>(clock_.Monotonic() - anchor_.monotonic).count();
  const std::int64_t now = std::max({wall, own, last});
  behind_ = wall < now;
  RaiseTo(last_now_, now);
  lock.unlock();
  if (!was_behind && wall < now) {
    warn_(
        fmt::format("The wall clock is {} ms behind the time already given to writes. Timestamps "
                    "go on from {} until it catches up",
                    now - wall, now));
  }
  return now;
}

void WriteClock::WaitUntil(std::int64_t time) {
  // How much of this millisecond is left is unknown, so the last one is polled.
  constexpr std::chrono::microseconds kPoll(100);
  for (std::int64_t now = Now(); now < time && !IsFrozen(); now = Now()) {
    if (time - now > 2 * kMaxLeadMs) return;  // A test has set the clock back.
    clock_.Sleep(milliseconds(time - now - 1) + kPoll);
  }
}

void WriteClock::NoteAssigned(std::int64_t timestamp) {
  RaiseTo(last_assigned_, timestamp);
  if (timestamp >= 0) manual_.Step();
}

void WriteClock::Resume() {
  const std::int64_t first = last_assigned_ + 1;
  // A quick restart can arrive within a counter's lead. Waiting that out keeps to the wall clock.
  const std::int64_t ahead = first - clock_.WallMillis();
  if (ahead > 0 && ahead <= kMaxLeadMs + 1 && !IsFrozen()) clock_.Sleep(milliseconds(ahead));
  last_now_ = first;
}

}  // namespace hblite::io
