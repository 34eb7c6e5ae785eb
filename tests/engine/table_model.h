// tests/engine/table_model.h: what HBase would answer, worked out the slow and plain way.
//
// Dropping a hidden cell can change a later answer, so the model notes which file holds each cell.
// It leaves out NEW_VERSION_BEHAVIOR, and knows only filters that include or skip single cells.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "hblite/hblite.h"

namespace hblite::test {

class TableModel {
 public:
  // One family in one region.
  struct Store {
    RegionInfo region;
    std::string family;
  };
  // By default, the memstore. After a split, several stores may hold one file.
  struct File {
    int id = 0;
    std::uint64_t cells = 0;
    std::int64_t earliest_put = kLatestTimestamp;
    std::string start_row{};  // The store's share of it is [start_row, end_row).
    std::string end_row{};
    std::uint64_t bytes = 0;  // For the caller to fill in, as only the engine knows.
    std::int64_t newest = -1;
    std::int64_t last_alive = -1;  // By the cells' own TTLs.
  };

  // The families must be sorted.
  TableDescriptor schema;
  std::int64_t now = 0;

  // Cells point into the model. A scan gives one list for each result.
  [[nodiscard]] std::vector<Cell> Read(const std::string& row, const Query& query,
                                       bool raw = false) const;
  [[nodiscard]] std::vector<std::vector<Cell>> Scan(const hblite::Scan& scan) const;

  // Applies the mutations as one group, and returns the new cells of Increments and Appends.
  std::vector<Cell> Write(std::span<const Mutation> group) { return Write(group, now); }

  // Empty if the condition does not hold.
  std::optional<std::vector<Cell>> WriteIf(const Condition& condition,
                                           std::span<const Mutation> group);

  // Merges the store's cells in `inputs` into a new file, as a flush or compaction does.
  File Merge(const Store& store, std::span<const File> inputs, bool major);

  // Whether a minor compaction starts by dropping it.
  [[nodiscard]] bool IsWhollyExpired(const Store& store, const File& file) const;

 private:
  struct Stored {
    Cell cell;
    int file = 0;
  };

  std::vector<Cell> Write(std::span<const Mutation> group, std::int64_t put_time);
  [[nodiscard]] std::vector<Cell> Column(const Cell& column, TimeRange range, int versions) const;
  [[nodiscard]] std::vector<Cell> Markers(const Mutation& deletion) const;
  Cell AddToOld(const Mutation& mutation, Cell cell);
  void Insert(const Cell& cell);

  std::map<std::string, std::map<std::string, std::vector<Stored>>> rows_;  // By row and family.
  CellList bytes_;
  std::uint64_t sequence_ = 0;
  int last_file_ = 0;
};

}  // namespace hblite::test
