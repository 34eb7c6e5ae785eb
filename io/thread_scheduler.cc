#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "hblite/scheduler.h"

namespace hblite {
namespace {

class ThreadScheduler final : public Scheduler {
 public:
  explicit ThreadScheduler(int max_threads) : max_threads_(std::max(max_threads, 1)) {}

  ~ThreadScheduler() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void Schedule(std::chrono::nanoseconds delay, std::function<void()> task) override {
    const std::lock_guard lock(mutex_);
    if (stopping_) return;
    tasks_.emplace(std::chrono::steady_clock::now() + delay, std::move(task));
    if (tasks_.size() + busy_ > threads_.size() && threads_.size() < max_threads_) {
      threads_.emplace_back([this] { Work(); });
    }
    changed_.notify_all();
  }

 private:
  void Work() {
#ifdef SCHED_BATCH
    // It keeps its share of the CPU, but on waking does not push a caller's thread off one.
    const sched_param none{};
    ::pthread_setschedparam(::pthread_self(), SCHED_BATCH, &none);
#endif
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      if (tasks_.empty()) {
        changed_.wait(lock);
      } else if (const auto due = tasks_.begin()->first; due > std::chrono::steady_clock::now()) {
        changed_.wait_until(lock, due);
      } else {
        std::function<void()> task = std::move(tasks_.extract(tasks_.begin()).mapped());
        ++busy_;
        lock.unlock();
        task();
        task = nullptr;
        lock.lock();
        --busy_;
      }
    }
  }

  const std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<std::chrono::steady_clock::time_point, std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  std::size_t busy_ = 0;
  bool stopping_ = false;
};

}  // namespace

std::shared_ptr<Scheduler> NewThreadScheduler(int max_threads) {
  return std::make_shared<ThreadScheduler>(max_threads);
}

}  // namespace hblite
