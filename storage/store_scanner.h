// storage/store_scanner.h: walks one store, asks Visibility about each cell, and skips as told.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "storage/merger.h"
#include "storage/read_observer.h"
#include "storage/visibility.h"

namespace hblite::storage {

class StoreScanner {
 public:
  // In each row it passes over `offset` kept cells, then gives `limit`, or all if that is negative.
  StoreScanner(Merger&& merger, const VisibilityRules& rules, int offset = 0, int limit = -1);

  // Whether it stands in a row. That row may turn out to have nothing visible.
  [[nodiscard]] bool valid() const { return merger_.valid(); }
  [[nodiscard]] std::string_view row() const { return merger_.row(); }
  [[nodiscard]] std::string_view family() const { return family_; }
  [[nodiscard]] std::uint64_t moves() const { return merger_.moves(); }

  // Hands the row's kept cells to `sink`, which returns false to pause after a cell. Returns true
  // once it has left the row.
  template <bool kObserved = false>
  bool ReadRow(const auto& sink, ReadObserver* observer = nullptr) {
    while (!StopIfFilterIsDone()) {
      const Cell& cell = merger_.cell();
      Verdict verdict = visibility_.Judge(cell);
      if constexpr (kObserved) observer->Judged(cell, verdict.reason);
      bool go_on = true;
      if (verdict.kept() && ++kept_in_row_ > offset_) {
        go_on = filter_ == nullptr ? sink(cell) : sink(Transformed(cell));
        if (kept_in_row_ >= last_in_row_) return LeaveRow();
        if (!go_on && visibility_.StaysAfter(verdict.step)) return false;
      }
      const bool in_row =
          verdict.step == Step::kNextCell ? merger_.NextInRow() || !LeaveRow() : Skip(verdict.step);
      if (!go_on) return !in_row || !SkipRepeats();
      if (!in_row) break;
    }
    // HBase asks here too, before the row's end resets the filter.
    StopIfFilterIsDone();
    return true;
  }

  // Always true, for use in ReadRow.
  bool LeaveRow() {
    merger_.NextRow();
    StartRow();
    return true;
  }

  // The cursor, if the read keeps its cell and the rest of its run. The caller may then take those
  // itself and call PassRun, which returns true once it has left the row.
  [[nodiscard]] const Cursor* KeptRun() const {
    const bool is_kept = merger_.front().keeps_run() && merger_.row_is_in_one_cursor() &&
                         offset_ == 0 && last_in_row_ == kNoLimit;
    return is_kept ? &merger_.front() : nullptr;
  }
  bool PassRun() { return !merger_.front().StepPastRun() && LeaveRow(); }

  // For a read that has yet to take anything of its row, from which it may then take a streak.
  [[nodiscard]] const Merger* KeptRows() const {
    return merger_.front().block_of_kept_rows() != nullptr && KeptRun() != nullptr &&
                   kept_in_row_ == 0
               ? &merger_
               : nullptr;
  }

  // Forward only: to `row` or beyond, unless it is there already.
  void SkipToRow(std::string_view row);

 private:
  static constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();

  bool StopIfFilterIsDone() {
    if (filter_ == nullptr || !filter_->FilterAllRemaining()) return false;
    merger_.Close();
    return true;
  }

  [[nodiscard]] Cell Transformed(Cell cell) const {
    filter_->TransformCell(cell);
    return cell;
  }

  // These return whether it is still in the row.
  bool SkipRepeats();
  bool Skip(Step step);
  bool FollowHint();

  void StartRow() {
    visibility_.StartRow();
    kept_in_row_ = 0;
  }

  Merger merger_;
  Visibility visibility_;
  Filter* const filter_;
  const std::string_view family_;
  const std::int64_t offset_;
  const std::int64_t last_in_row_;
  std::int64_t kept_in_row_ = 0;
};

}  // namespace hblite::storage
