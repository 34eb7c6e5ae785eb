// io/write_clock.h: the time that writes are stamped with and TTLs are judged by.
//
// It is the wall clock, except that it never goes back: a put stamped earlier than a delete before
// it would be lost. While the wall clock is behind, time runs on at the monotonic clock's pace.
// A test may put a time of its own in its place, which is taken as it is.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>

#include "hblite/clock.h"
#include "io/manual_clock.h"

namespace hblite::io {

// How far an assigned timestamp may run ahead of the clock.
inline constexpr std::int64_t kMaxLeadMs = 100;

// Thread-safe.
class WriteClock {
 public:
  WriteClock(Clock& clock, std::function<void(std::string_view)> warn);

  std::int64_t Now();
  void WaitUntil(std::int64_t time);
  [[nodiscard]] bool IsFrozen() const {
    const ClockState::Mode mode = manual_.mode();
    return mode == ClockState::Mode::kSystem ? clock_.IsFrozen()
                                             : mode != ClockState::Mode::kRunning;
  }

  // The highest timestamp assigned so far, which is stored with the data.
  void NoteAssigned(std::int64_t timestamp);
  [[nodiscard]] std::int64_t last_assigned() const { return last_assigned_; }

  // After recovery: time goes on from beyond every timestamp noted.
  void Resume();

  // For a test's controls.
  ClockState state();
  void Change(const std::function<void(ClockState&)>& change) {
    manual_.Change(SystemNow(), change);
  }
  void ForgetAssignedFrom(std::int64_t time) {
    last_assigned_ = std::min(last_assigned(), time - 1);
  }

 private:
  struct Anchor {
    std::int64_t time;
    std::chrono::nanoseconds monotonic;
  };

  std::int64_t SystemNow();
  std::int64_t NowWhileBehind();

  Clock& clock_;
  ManualClock manual_{clock_};
  const std::function<void(std::string_view)> warn_;
  std::atomic<std::int64_t> last_now_ = 0;
  std::atomic<std::int64_t> last_assigned_ = -1;
  std::atomic<bool> behind_ = false;
  std::mutex mutex_;
  Anchor anchor_{};  // Where the wall clock was left. Guarded by `mutex_`.
};

}  // namespace hblite::io
