#include "io/task_group.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>

namespace hblite::io {

struct TaskGroup::State {
  std::function<void(std::string_view)> warn;
  std::mutex mutex;
  std::condition_variable idle;
  int running = 0;
  bool stopped = false;
};

TaskGroup::TaskGroup(Scheduler& scheduler, std::function<void(std::string_view)> warn)
    : scheduler_(scheduler), state_(std::make_shared<State>()) {
  state_->warn = std::move(warn);
}

void TaskGroup::Schedule(const char* name, std::chrono::nanoseconds delay,
                         std::function<void()> task) {
  scheduler_.Schedule(delay, [name, state = state_, task = std::move(task)] {
    std::unique_lock lock(state->mutex);
    if (state->stopped) return;
    ++state->running;
    lock.unlock();
    try {
      task();
    } catch (const std::exception& error) {
      state->warn(fmt::format("A background {} failed: {}", name, error.what()));
    }
    lock.lock();
    if (--state->running == 0) state->idle.notify_all();
  });
}

void TaskGroup::Stop() {
  std::unique_lock lock(state_->mutex);
  state_->stopped = true;
  state_->idle.wait(lock, [&] { return state_->running == 0; });
}

}  // namespace hblite::io
