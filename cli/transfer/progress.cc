#include "cli/transfer/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace hblite::transfer {
namespace {

constexpr std::size_t kBarCells = 24;

void Draw(std::string line) {
  winsize size{};
  // A line that wrapped could not be drawn over.
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    line.resize(std::min<std::size_t>(line.size(), size.ws_col - 1));
  }
  std::fputs(("\r" + line + "\x1B[K").c_str(), stderr);
}

}  // namespace

Progress::Progress(std::string label, std::uint64_t total, std::string unit, bool hidden)
    : label_(std::move(label)),
      total_(total),
      unit_(std::move(unit)),
      shown_(!hidden && isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (drawn_ != Time()) Draw("");
}

void Progress::Set(std::uint64_t done) {
  if (!shown_) return;
  const Time now = std::chrono::steady_clock::now();
  if (now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  const auto amount = static_cast<double>(done);
  const std::string count = unit_ == "bytes" ? fmt::format("{:.1f} MiB", amount / (1 << 20))
                                             : fmt::format("{} {}", done, unit_);
  if (total_ == 0) return Draw(label_ + " " + count);
  const double share = std::min(1.0, amount / static_cast<double>(total_));
  const double seconds = std::chrono::duration<double>(now - start_).count();
  Draw(fmt::format(
      "{} [{:<{}}] {:3.0f}% {}{}", label_,
      std::string(static_cast<std::size_t>(share * kBarCells), '#'), kBarCells, share * 100, count,
      seconds > 1 && done > 0 ? fmt::format(", {:.0f} s left", seconds / share - seconds) : ""));
}

}  // namespace hblite::transfer
