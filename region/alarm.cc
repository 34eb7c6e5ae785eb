#include "region/alarm.h"

#include <algorithm>
#include <utility>

namespace hblite::region {

Alarm::Alarm(Services& services, const char* name, std::function<void()> ring)
    : services_(services), name_(name), ring_(std::move(ring)) {}

void Alarm::RingBy(std::int64_t time) {
  // The scheduler's time stands still in a suspended device, and the wall clock may be set.
  constexpr std::int64_t kLongestMs = 3'600'000;
  constexpr std::int64_t kShortestMs = 1000;
  if (time == kLatestTimestamp || services_.settings.manual_maintenance) return;
  const std::int64_t now = services_.clock.Now();
  const std::lock_guard lock(mutex_);
  // If the ring is overdue, the clock has run ahead of the scheduler.
  const bool overdue = now > set_for_;
  const std::int64_t delay =
      overdue ? kShortestMs : std::clamp(std::max(time, now) - now, kShortestMs, kLongestMs);
  if (now + delay >= set_for_ && !overdue) return;
  set_for_ = now + delay;
  services_.tasks.Schedule(name_, std::chrono::milliseconds(delay), [this, setting = ++setting_] {
    std::unique_lock lock(mutex_);
    if (setting != setting_) return;
    set_for_ = kLatestTimestamp;
    lock.unlock();
    ring_();
  });
}

}  // namespace hblite::region
