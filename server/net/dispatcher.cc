#include "server/net/dispatcher.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

namespace hblite::net {
namespace {

constexpr std::chrono::milliseconds kTick{2};  // Each costs a wake-up, while calls keep coming.
constexpr std::size_t kMaxThreads = 256;

thread_local Dispatcher* current_dispatcher = nullptr;

}  // namespace

void WillWait() {
  if (current_dispatcher == nullptr) return;
  const std::lock_guard lock(current_dispatcher->mutex_);
  if (current_dispatcher->CallerLeads()) current_dispatcher->ReplaceLeader();
}

Dispatcher::Dispatcher(Task poll, Task wake) : poll_(std::move(poll)), wake_(std::move(wake)) {}

void Dispatcher::Start() {
  const std::lock_guard lock(mutex_);
  threads_.emplace_back([this] { Watch(); });
  threads_.emplace_back([this] { Follow(); });
}

Dispatcher::~Dispatcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_();
  lead_is_free_.notify_all();
  watchdog_alarm_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  for (std::thread& thread : retired_) thread.join();
}

void Dispatcher::RetireSpareThreads() {
  Lock lock(mutex_);
  to_retire_ = std::max(0, std::min(fewest_idle_, idle_threads_) - 1);
  fewest_idle_ = idle_threads_ - to_retire_;
  if (to_retire_ > 0) lead_is_free_.notify_all();
  std::vector<std::thread> ended = std::exchange(retired_, {});
  lock.unlock();
  for (std::thread& thread : ended) thread.join();
}

void Dispatcher::Post(Task task) { Enqueue(backlog_, std::move(task)); }

void Dispatcher::PostAfterBacklog(Task task) { Enqueue(after_backlog_, std::move(task)); }

void Dispatcher::Enqueue(std::deque<Task>& queue, Task task) {
  Lock lock(mutex_);
  queue.push_back(std::move(task));
  if (!polling_ || CallerLeads()) return;
  lock.unlock();
  wake_();
}

bool Dispatcher::HasBacklog() {
  const std::lock_guard lock(mutex_);
  return CallerLeads() && !backlog_.empty();
}

void Dispatcher::Follow() {
  current_dispatcher = this;
  Lock lock(mutex_);
  while (!stopping_) {
    if (leader_ == std::thread::id()) {
      Lead(lock);
    } else if (to_retire_ > 0) {
      --to_retire_;
      const auto self =
          std::ranges::find(threads_, std::this_thread::get_id(), &std::thread::get_id);
      retired_.push_back(std::move(*self));
      threads_.erase(self);
      return;
    } else {
      ++idle_threads_;
      lead_is_free_.wait(lock);
      --idle_threads_;
    }
  }
}

void Dispatcher::Lead(Lock& lock) {
  leader_ = std::this_thread::get_id();
  while (CallerLeads() && !after_backlog_.empty()) RunFirst(after_backlog_, lock);
  while (CallerLeads() && !stopping_) {
    if (!backlog_.empty()) {
      RunFirst(backlog_, lock);
    } else if (!after_backlog_.empty()) {
      RunFirst(after_backlog_, lock);
    } else {
      polling_ = true;
      lock.unlock();
      poll_();
      lock.lock();
      polling_ = false;
    }
  }
}

void Dispatcher::RunFirst(std::deque<Task>& queue, Lock& lock) {
  Task task = std::move(queue.front());
  queue.pop_front();
  ++tasks_started_;
  if (!std::exchange(watched_, true)) watchdog_alarm_.notify_one();
  lock.unlock();
  task();
  task = nullptr;
  lock.lock();
}

void Dispatcher::Watch() {
  Lock lock(mutex_);
  while (!stopping_) {
    const std::uint64_t seen = tasks_started_;
    watchdog_alarm_.wait_for(lock, kTick, [&] { return stopping_; });
    if (tasks_started_ != seen) continue;
    if (!polling_ && leader_ != std::thread::id()) ReplaceLeader();
    watched_ = false;
    watchdog_alarm_.wait(lock, [&] { return stopping_ || watched_; });
  }
}

// If no thread can be had, the lead stays free for the first that finishes its task.
void Dispatcher::ReplaceLeader() {
  leader_ = std::thread::id();
  fewest_idle_ = std::min(fewest_idle_, idle_threads_ - 1);
  if (idle_threads_ > 0) {
    lead_is_free_.notify_one();
  } else if (!stopping_ && threads_.size() < kMaxThreads) {
    try {
      threads_.emplace_back([this] { Follow(); });
    } catch (const std::system_error&) {
      return;
    }
  }
}

}  // namespace hblite::net
