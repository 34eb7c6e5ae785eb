// server/net/dispatcher.h: decides which thread runs what.
//
// Most calls take a microsecond, less than it costs to wake a thread. So one thread, the leader,
// both watches the sockets and runs the calls that arrive. It stops leading, and another thread
// takes over, when its call says that it is about to wait, or when a watchdog finds it still in the
// same call a tick later. So a slow call holds up the others for two ticks at most.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace hblite::net {

// Says that the current task is about to block or to run long. Does nothing on other threads.
void WillWait();

class Dispatcher {
 public:
  using Task = std::function<void()>;  // Must not throw.

  // `poll` blocks until it has handled some event. `wake`, from any thread, is such an event.
  Dispatcher(Task poll, Task wake);

  // Waits for the tasks that are running and drops the rest.
  ~Dispatcher();

  void Start();
  void Post(Task task);

  // Whether the caller leads and has more tasks to run before it next polls.
  [[nodiscard]] bool HasBacklog();

  // Has the leader run `task`, which is brief, once the backlog is done or the lead changes.
  void PostAfterBacklog(Task task);

  // Ends the threads that nothing has needed since the last call. Each keeps a stack, and a cache
  // of the allocator's that fills for as long as the thread takes turns at work.
  void RetireSpareThreads();

 private:
  friend void WillWait();
  using Lock = std::unique_lock<std::mutex>;

  void Enqueue(std::deque<Task>& queue, Task task);
  void Follow();
  void Lead(Lock& lock);
  void RunFirst(std::deque<Task>& queue, Lock& lock);
  void Watch();
  void ReplaceLeader();
  [[nodiscard]] bool CallerLeads() const { return leader_ == std::this_thread::get_id(); }

  const Task poll_;
  const Task wake_;

  std::mutex mutex_;  // Guards all below. Never held while a task runs.
  std::deque<Task> backlog_;
  std::deque<Task> after_backlog_;
  std::thread::id leader_;
  bool polling_ = false;
  bool watched_ = false;  // False while the watchdog sleeps for want of work.
  bool stopping_ = false;
  std::uint64_t tasks_started_ = 0;
  int idle_threads_ = 0;
  int fewest_idle_ = 0;  // Since threads were last retired.
  int to_retire_ = 0;
  std::condition_variable lead_is_free_;
  std::condition_variable watchdog_alarm_;
  std::vector<std::thread> threads_;
  std::vector<std::thread> retired_;  // Yet to be joined.
};

}  // namespace hblite::net
