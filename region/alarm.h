// region/alarm.h: one background task for the earliest of many due times, so that a store with
// nothing due uses no CPU.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>

#include "region/services.h"

namespace hblite::region {

// Thread-safe. It may ring early, and forgets every time that it was set to when it does: `ring`
// sees what is due, and sets it again for the rest.
class Alarm {
 public:
  Alarm(Services& services, const char* name, std::function<void()> ring);

  // `time` is on the clock of timestamps. kLatestTimestamp is never.
  void RingBy(std::int64_t time);

 private:
  Services& services_;
  const char* const name_;
  const std::function<void()> ring_;
  std::mutex mutex_;
  std::int64_t set_for_ = kLatestTimestamp;
  std::uint64_t setting_ = 0;  // Tells a task that an earlier one has replaced it.
};

}  // namespace hblite::region
