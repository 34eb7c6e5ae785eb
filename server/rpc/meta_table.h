// server/rpc/meta_table.h: hbase:meta, in which clients look for tables and regions.
//
// Nothing is stored: its rows are worked out from the catalogue as a scan reaches them. A table has
// a row under its name, which holds its state, and then a row under the name of each region.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/fetch.h"
#include "hblite/query.h"
#include "hblite/row.h"
#include "server/cluster.h"

namespace hblite::server::rpc {

TableDescriptor MetaDescriptor();

// By table, then start key, then region id. A start key may itself hold commas.
int CompareMetaRows(std::string_view a, std::string_view b);

Row GetFromMeta(const Cluster& cluster, const Get& get);

// Like RegionScanner, but only Scan::batch cuts a row.
class MetaScanner {
 public:
  // Throws kNoSuchColumnFamily, or kUnsupported for a store offset or limit.
  MetaScanner(const Cluster& cluster, Scan scan);

  FetchSummary Fetch(const FetchLimits& limits, const std::function<void(const Row&)>& sink);

 private:
  // Both are false at the end.
  bool ReadRow(FetchSummary& summary);
  bool FindRow();  // Moves on through the tables until one has a row left within the bounds.

  [[nodiscard]] Row CurrentRow() const;
  [[nodiscard]] std::string KeyAt(std::size_t position) const;
  [[nodiscard]] bool Selects(const Cell& cell) const;
  Row Filtered(const Row& stored);
  void ApplyFilter(const Row& stored, Row& row);

  const Cluster* cluster_;
  Scan scan_;
  std::unique_ptr<Filter> filter_;
  std::vector<std::string> tables_;  // Still to enter, the next one last.

  // The table that the scan is in. Position 0 is its state, and 1 its first region.
  std::string table_;
  bool enabled_ = false;
  std::vector<RegionInfo> regions_;
  std::size_t begin_ = 0;  // [begin_, end_) is still to read.
  std::size_t end_ = 0;

  Row row_;
  std::span<const Cell> unsent_;  // The end of `row_`.
};

}  // namespace hblite::server::rpc
