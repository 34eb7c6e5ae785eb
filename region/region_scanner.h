// region/region_scanner.h: joins the stores of one region into rows, and calls a filter's row
// hooks. A Get is a scan of one row.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "hblite/query.h"
#include "hblite/row.h"
#include "region/region.h"
#include "storage/store_scanner.h"
#include "storage/streak.h"

namespace hblite::region {

inline constexpr std::uint64_t kNoPause = std::numeric_limits<std::uint64_t>::max();

struct ScanMode {
  storage::RowBounds bounds{};
  bool raw = false;
  int batch = 0;
  storage::ReadObserver* observer = nullptr;
};

class RegionScanner {
 public:
  struct Counters {
    std::uint64_t rows_scanned = 0;
    std::uint64_t rows_filtered = 0;
    std::uint64_t result_bytes = 0;  // As HBase weighs results against their size limit.
  };

  // `schema`, `query` and the bytes of the bounds must outlive it.
  RegionScanner(const TableSchema& schema, Snapshot&& snapshot, const Query& query,
                const ScanMode& mode, std::int64_t now);
  RegionScanner(const RegionScanner&) = delete;
  RegionScanner& operator=(const RegionScanner&) = delete;

  // Needs !done(). Reads one stored row into `row`, which is left empty if nothing of it passes.
  // Stops within the row at the batch size, or once `result_bytes` has reached `pause_at_bytes`.
  // In a scan of several rows the result may borrow its bytes, until the next call.
  void Next(Row& row, std::uint64_t pause_at_bytes = kNoPause);

  [[nodiscard]] bool done() const { return next_ == nullptr; }
  [[nodiscard]] bool filter_done() const { return filter_ && filter_->FilterAllRemaining(); }

  // Needs !done(). Makes room for the likely size of the next result.
  void Reserve(CellList& list) const;

  // Needs !done().
  [[nodiscard]] std::string_view next_row() const {
    return streak_.empty() ? next_->row() : Decoder(streak_.front()).SizedBytes();
  }

  [[nodiscard]] std::uint64_t read_point() const { return snapshot_.read_point; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  [[nodiscard]] std::uint64_t block_bytes() const { return block_use_.bytes_read; }

 private:
  using StoreScanners = std::pmr::vector<storage::StoreScanner>;

  // One family of the row being read. The names are the result's own copies.
  struct Family {
    std::string_view row;
    std::string_view name;
    std::size_t bytes = 0;
  };

  void OpenStore(const TableSchema& schema, std::size_t index, const Query& query,
                 const Qualifiers* qualifiers, std::int64_t now);
  [[nodiscard]] bool IsEssential(std::string_view family) const {
    return !loads_on_demand_ || filter_->IsFamilyEssential(family);
  }
  void FindNextRow();
  bool ReadCells(StoreScanners& stores, std::string_view key, Row& row,
                 std::uint64_t pause_at_bytes);
  void ReadRow(Row& row, std::uint64_t pause_at_bytes);
  bool StartStreak();
  [[nodiscard]] bool Fits(std::size_t run_bytes, const Family& family, const CellList& list,
                          std::uint64_t pause_at_bytes) const;
  void AddRun(Cell& cell, Decoder rest, Family& family, CellList& list);
  bool TakeKeptRuns(storage::StoreScanner& store, Family& family, CellList& list,
                    std::uint64_t pause_at_bytes);
  template <bool kObserved>  // On a template, attributes count only in its first declaration.
  [[gnu::flatten, gnu::noinline]] bool JudgeCells(storage::StoreScanner& store, Family family,
                                                  CellList& list, std::uint64_t pause_at_bytes,
                                                  bool& go_on);
  void Count(Family& family, std::size_t cell_bytes, std::size_t weight);
  void PassOver(std::string_view key);
  void FilterRow(std::string_view key, Row& row);

  const Snapshot snapshot_;
  const ScanMode mode_;
  const std::size_t max_row_bytes_;
  const std::size_t max_cells_;  // In one result.
  const std::unique_ptr<Filter> filter_;
  const bool needs_whole_rows_;
  const bool loads_on_demand_;
  storage::BlockUse block_use_;
  StoreScanners stores_{&block_use_.scratch};     // In family order.
  StoreScanners on_demand_{&block_use_.scratch};  // Read only for rows that pass the filter.
  const storage::StoreScanner* next_ = nullptr;   // One that stands in the next row.
  storage::Streak streak_;
  Counters counters_;
};

Row ReadOneRow(const TableSchema& schema, Snapshot snapshot, std::string_view row,
               const Query& query, std::int64_t now, storage::ReadObserver* observer = nullptr);

}  // namespace hblite::region
