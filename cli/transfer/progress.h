// cli/transfer/progress.h: a progress bar on stderr, if that is a terminal.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace hblite::transfer {

// For one thread at a time. The bar is erased with this object.
class Progress {
 public:
  // With a `total` of 0 there is only a count. The unit "bytes" is shown as MiB. It is
  // `hidden` when the terminal has other things to show.
  Progress(std::string label, std::uint64_t total, std::string unit, bool hidden = false);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Draws at most ten times a second.
  void Set(std::uint64_t done);

 private:
  using Time = std::chrono::steady_clock::time_point;

  const std::string label_;
  const std::uint64_t total_;
  const std::string unit_;
  const bool shown_;
  const Time start_ = std::chrono::steady_clock::now();
  Time drawn_{};
};

}  // namespace hblite::transfer
