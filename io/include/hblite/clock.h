// hblite/clock.h: the engine's only source of time.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

namespace hblite {

// Implementations are thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  // Milliseconds since 1970. May jump either way.
  virtual std::int64_t WallMillis() = 0;

  // Since some fixed moment. Never goes back.
  virtual std::chrono::nanoseconds Monotonic() = 0;

  virtual void Sleep(std::chrono::nanoseconds duration) = 0;

  // True for a test clock that sleeping does not move. The engine then takes WallMillis as it is
  // and never waits for a tick, so writes tie exactly as they would in HBase.
  virtual bool IsFrozen() { return false; }
};

std::shared_ptr<Clock> NewSystemClock();

}  // namespace hblite
