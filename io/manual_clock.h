// io/manual_clock.h: the time that a test has put in place of the wall clock's.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>

#include "hblite/clock.h"
#include "hblite/control_values.h"

namespace hblite::io {

// Thread-safe. While its mode is kSystem it has no time of its own.
class ManualClock {
 public:
  using Mode = ClockState::Mode;

  // When it runs, it keeps pace with the monotonic time of `pace`.
  explicit ManualClock(Clock& pace) : pace_(pace) {}

  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] ClockState state() const;

  // `change` is given the state as it is, with `system_now` if the mode is kSystem. It may throw.
  void Change(std::int64_t system_now, const std::function<void(ClockState&)>& change);

  // After a write that took its timestamp from the clock.
  void Step();

 private:
  [[nodiscard]] ClockState Current() const;

  Clock& pace_;
  std::atomic<Mode> mode_ =
      Mode::kSystem;          // A copy, so that a store without controls takes no lock.
  mutable std::mutex mutex_;  // Guards the rest.
  ClockState state_;
  std::chrono::nanoseconds changed_at_{};
};

}  // namespace hblite::io
