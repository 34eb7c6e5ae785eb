// model/tally.h: a counter that many threads add to without fighting over one cache line.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace hblite {

class Tally {
 public:
  void Add(std::uint64_t count = 1) {
    static std::atomic<std::size_t> threads = 0;
    thread_local std::size_t mine = 0;
    if (mine == 0) mine = ++threads;
    stripes_[mine % kStripes].count.fetch_add(count, std::memory_order_relaxed);
  }

  [[nodiscard]] std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const Stripe& stripe : stripes_) sum += stripe.count.load(std::memory_order_relaxed);
    return sum;
  }

 private:
  static constexpr std::size_t kStripes = 16;
  struct alignas(64) Stripe {
    std::atomic<std::uint64_t> count = 0;
  };

  std::array<Stripe, kStripes> stripes_;
};

}  // namespace hblite
