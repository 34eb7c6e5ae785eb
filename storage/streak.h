// storage/streak.h: rows that follow each other in one block, and that a scan can hand on as they
// lie: they are in no other memstore or file, and hold only lone puts that the read keeps.
//
// Most of a compacted store is such rows, and a small one costs less than the merge would. The
// cursor waits while the streak is read, and then goes to the last of the rows, which it reads in
// the usual way. So it keeps the block alive, and stays at the front of its merger.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/prefetch.h"
#include "storage/store.h"

namespace hblite::storage {

class Streak {
 public:
  // From the merger's row, which StoreScanner::KeptRows has offered. False if it would be short.
  bool Start(const Merger& merger, const RowBounds& bounds) {
    Cursor& cursor = merger.front();
    const Block& block = *cursor.block_of_kept_rows();
    const std::uint32_t first = cursor.run();
    const auto run_at = [&](std::uint32_t n) { return bounds.reversed ? first - n : first + n; };
    const auto reaches = [&](std::uint32_t n) {
      const std::string_view row = block.RowOf(run_at(n));
      return merger.ComesBeforeOthers(row) && !bounds.IsPastStop(row);
    };
    constexpr std::uint32_t kLeast = 2;
    std::uint32_t most = bounds.reversed ? first : block.runs() - 1 - first;
    if (most < kLeast) return false;
    if (!merger.has_one_cursor() || !bounds.stop.empty()) {
      if (!reaches(kLeast)) return false;
      for (std::uint32_t least = reaches(most) ? most : kLeast; least < most;) {
        const std::uint32_t middle = most - (most - least) / 2;
        if (reaches(middle)) {
          least = middle;
        } else {
          most = middle - 1;
        }
      }
    }
    cursor_ = &cursor;
    block_ = block;
    run_ = first;
    last_ = run_at(most);
    reversed_ = bounds.reversed;
    return true;
  }

  [[nodiscard]] bool empty() const { return run_ == last_; }

  // The next row's run, which lasts until the cursor moves on.
  [[nodiscard]] std::string_view front() const { return block_.BytesOf(run_); }

  void Pop() {
    PrefetchOnwards(front(), reversed_);
    run_ += reversed_ ? -1 : 1;
    if (empty()) End();
  }

  // Leaves the rest to the cursor.
  void End() { cursor_->MoveToRun(last_ = run_); }

 private:
  Cursor* cursor_ = nullptr;
  Block block_;
  std::uint32_t run_ = 0;
  std::uint32_t last_ = 0;
  bool reversed_ = false;
};

}  // namespace hblite::storage
