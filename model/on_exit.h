// model/on_exit.h: runs an action when a scope ends, by return or by exception.
#pragma once

#include <utility>

namespace hblite {

template <typename Action>
class OnExit {
 public:
  explicit OnExit(Action action) : action_(std::move(action)) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() { action_(); }

 private:
  Action action_;
};

}  // namespace hblite
