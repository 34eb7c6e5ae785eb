// cli/transfer/pipeline.h: works on a stream of items with several threads, and keeps their order.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace hblite::transfer {

// Each thread has one Item, and reuses it. `read` and `finish` get one item at a time, in order.
template <typename Item>
class Pipeline {
 public:
  struct Steps {
    std::function<bool(Item&)> read;  // False at the end.
    std::function<void(Item&)> work;
    std::function<void(Item&)> finish;
  };

  // Throws the failure of the earliest item that has one, having finished all before it.
  static void Run(Steps steps) {
    Pipeline pipeline(std::move(steps));
    const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads);
    {
      Item item;
      std::vector<std::jthread> others;
      for (unsigned done = 1; pipeline.Step(item); ++done) {
        // They start one by one, so that a small file starts none.
        if (done < 2 || others.size() + 1 >= threads) continue;
        others.emplace_back([&pipeline] {
          for (Item own; pipeline.Step(own);) {
          }
        });
      }
    }
    if (pipeline.failure_) std::rethrow_exception(pipeline.failure_);
  }

 private:
  static constexpr unsigned kMostThreads = 4;

  explicit Pipeline(Steps steps) : steps_(std::move(steps)) {}

  bool Step(Item& item) {
    std::exception_ptr failure;
    std::unique_lock reading(read_mutex_);
    if (ended_) return false;
    const std::uint64_t number = read_++;
    bool has_item = false;
    try {
      ended_ = true;
      has_item = steps_.read(item);
      ended_ = !has_item;
      reading.unlock();
      if (has_item) steps_.work(item);
    } catch (...) {
      failure = std::current_exception();
    }
    if (reading) reading.unlock();

    std::unique_lock finishing(finish_mutex_);
    turn_.wait(finishing, [&] { return finished_ == number; });
    if (!failure_) failure_ = failure;
    try {
      if (has_item && !failure_) steps_.finish(item);
    } catch (...) {
      failure_ = std::current_exception();
    }
    ++finished_;
    turn_.notify_all();
    return has_item && !failure_;
  }

  const Steps steps_;

  std::mutex read_mutex_;  // Guards these two.
  std::uint64_t read_ = 0;
  bool ended_ = false;

  std::mutex finish_mutex_;  // Guards the rest.
  std::condition_variable turn_;
  std::uint64_t finished_ = 0;
  std::exception_ptr failure_;
};

}  // namespace hblite::transfer
