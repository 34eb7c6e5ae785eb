// tests/engine/child.h: a real process, and counters that outlive it.
#pragma once

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <thread>
#include <utility>

namespace hblite::test {

// Runs `work` in a child process, which the destructor kills. The parent must have no other thread.
class Child {
 public:
  using Counters = std::array<std::atomic<std::int64_t>, 4>;

  explicit Child(const std::function<void(Counters&)>& work)
      : counters_(new (mmap(nullptr, sizeof(Counters), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Counters{}),
        pid_(fork()) {
    if (pid_ < 0) throw std::runtime_error("Cannot fork");
    if (pid_ != 0) return;
    try {
      work(*counters_);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "In a child process: %s\n", error.what());
      _exit(1);
    }
    _exit(0);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    Kill();
    munmap(counters_, sizeof(Counters));
  }

  // False if the child ends before its first counter gets there.
  bool WaitFor(std::int64_t count) {
    while (counter(0) < count && running_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      running_ = waitpid(pid_, nullptr, WNOHANG) == 0;
    }
    return counter(0) >= count;
  }

  // False if it had ended by itself.
  bool Kill() {
    int status = 0;
    return std::exchange(running_, false) && kill(pid_, SIGKILL) == 0 &&
           waitpid(pid_, &status, 0) == pid_ && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  }

  [[nodiscard]] Counters& counters() const { return *counters_; }
  [[nodiscard]] std::int64_t counter(int index) const { return counters_->at(index); }

 private:
  Counters* counters_;
  pid_t pid_;
  bool running_ = true;
};

}  // namespace hblite::test
