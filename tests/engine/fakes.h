// tests/engine/fakes.h: a clock and a scheduler that move only when a test says so.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "hblite/options.h"

namespace hblite::test {

class FakeClock : public Clock {
 public:
  enum class Mode { kFrozen, kMovedBySleep };

  explicit FakeClock(std::int64_t wall_ms, Mode mode = Mode::kFrozen)
      : mode_(mode), offset_ms_(wall_ms) {}

  std::int64_t WallMillis() override { return offset_ms_ + elapsed_ns_ / 1'000'000; }
  std::chrono::nanoseconds Monotonic() override { return std::chrono::nanoseconds(elapsed_ns_); }
  bool IsFrozen() override { return mode_ == Mode::kFrozen; }
  void Sleep(std::chrono::nanoseconds duration) override {
    slept_ns_ += duration.count();
    if (!IsFrozen()) Advance(duration);
  }

  void Advance(std::chrono::nanoseconds duration) { elapsed_ns_ += duration.count(); }

  // Leaves the monotonic clock alone.
  void SetWall(std::int64_t wall_ms) { offset_ms_ += wall_ms - WallMillis(); }

  [[nodiscard]] std::chrono::nanoseconds slept() const {
    return std::chrono::nanoseconds(slept_ns_);
  }

 private:
  Mode mode_;
  std::atomic<std::int64_t> offset_ms_;
  std::atomic<std::int64_t> elapsed_ns_ = 0;
  std::atomic<std::int64_t> slept_ns_ = 0;
};

// Has its own idea of time, which only RunFor moves.
class FakeScheduler : public Scheduler {
 public:
  void Schedule(std::chrono::nanoseconds delay, std::function<void()> task) override {
    const std::lock_guard lock(mutex_);
    tasks_.emplace(now_ + delay, std::move(task));
  }

  // Runs what falls due within `duration` on this thread, including tasks that tasks add.
  void RunFor(std::chrono::nanoseconds duration = {}) {
    std::unique_lock lock(mutex_);
    const auto end = now_ + duration;
    while (!tasks_.empty() && tasks_.begin()->first <= end) {
      now_ = tasks_.begin()->first;
      std::function<void()> task = std::move(tasks_.extract(tasks_.begin()).mapped());
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
    now_ = end;
  }

  std::size_t waiting() {
    const std::lock_guard lock(mutex_);
    return tasks_.size();
  }

 private:
  std::mutex mutex_;
  std::chrono::nanoseconds now_{};
  std::multimap<std::chrono::nanoseconds, std::function<void()>> tasks_;
};

// Files in memory, a frozen clock, and no work but what the test asks for.
inline Options ManualOptions(std::shared_ptr<Clock> clock = std::make_shared<FakeClock>(1000)) {
  return {.manual_maintenance = true,
          .file_system = NewMemoryFileSystem(std::uint64_t{1} << 30),
          .clock = std::move(clock),
          .scheduler = std::make_shared<FakeScheduler>()};
}

}  // namespace hblite::test
