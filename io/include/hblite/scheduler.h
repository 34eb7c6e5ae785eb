// hblite/scheduler.h: runs the engine's background work.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace hblite {

// The engine never waits for a task that has not started: a caller who needs the work done does it
// itself. So a test may run tasks on its own thread, when it likes, or never.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Thread-safe. Must return without running `task`, which does not throw.
  virtual void Schedule(std::chrono::nanoseconds delay, std::function<void()> task) = 0;
};

// Starts threads as tasks need them, up to `max_threads`. Destroying it drops the waiting tasks.
std::shared_ptr<Scheduler> NewThreadScheduler(int max_threads);

}  // namespace hblite
