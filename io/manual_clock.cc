#include "io/manual_clock.h"

namespace hblite::io {

ClockState ManualClock::state() const {
  const std::lock_guard lock(mutex_);
  return Current();
}

ClockState ManualClock::Current() const {
  ClockState state = state_;
  if (state.mode == Mode::kRunning) {
    state.now_ms +=
        duration_cast<std::chrono::milliseconds>(pace_.Monotonic() - changed_at_).count();
  }
  return state;
}

void ManualClock::Change(std::int64_t system_now, const std::function<void(ClockState&)>& change) {
  const std::lock_guard lock(mutex_);
  ClockState state = Current();
  if (state.mode == Mode::kSystem) state.now_ms = system_now;
  change(state);
  if (state.mode != Mode::kStepping) state.step_ms = 0;
  state_ = state;
  changed_at_ = pace_.Monotonic();
  mode_ = state.mode;
}

void ManualClock::Step() {
  if (mode_ != Mode::kStepping) return;
  const std::lock_guard lock(mutex_);
  state_.now_ms += state_.step_ms;
}

}  // namespace hblite::io
