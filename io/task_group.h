// io/task_group.h: one store's tasks, on a scheduler that may outlive the store.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>

#include "hblite/scheduler.h"

namespace hblite::io {

class TaskGroup {
 public:
  TaskGroup(Scheduler& scheduler, std::function<void(std::string_view)> warn);
  ~TaskGroup() { Stop(); }

  // If `task` throws, a warning says that `name`, a literal, failed and why.
  void Schedule(const char* name, std::chrono::nanoseconds delay, std::function<void()> task);

  // Waits for the tasks that are running. The others will do nothing.
  void Stop();

 private:
  struct State;

  Scheduler& scheduler_;
  std::shared_ptr<State> state_;
};

}  // namespace hblite::io
