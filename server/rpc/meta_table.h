// server/rpc/meta_table.h: hbase:meta, in which clients look for tables and regions.
//
// Nothing is stored: its rows are worked out from the catalogue as a scan reaches them. A table has
// a row under its name, which holds its state, and then a row under the name of each region.
// A scan that lists a table's regions sees them as they were at one moment, with no gap or overlap.
//
// hbase:namespace is worked out likewise. It has a row for each namespace.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/fetch.h"
#include "hblite/query.h"
#include "hblite/row.h"
#include "server/cluster.h"

namespace hblite::server::rpc {

TableDescriptor SystemDescriptor(std::string_view table);

// By table, then start key, then region id. A start key may itself hold commas.
int CompareMetaRows(std::string_view a, std::string_view b);

Row GetFromSystemTable(const Cluster& cluster, std::string_view table, const Get& get);

// Like RegionScanner, but only Scan::batch cuts a row.
class MetaScanner {
 public:
  // Throws kNoSuchColumnFamily, or kUnsupported for a store offset or limit.
  MetaScanner(const Cluster& cluster, Scan scan, std::string_view table = wire::kMetaTable);

  FetchSummary Fetch(const FetchLimits& limits, const std::function<void(const Row&)>& sink);

 private:
  // A row of the table that the scan is in: its state, or a region.
  struct Entry {
    std::string key;
    std::optional<RegionInfo> region{};

    static Entry Of(const RegionInfo& region) { return {wire::RegionName(region), region}; }
  };

  bool ReadRow(FetchSummary& summary);  // False at the end.
  void ListNamespaces();
  std::optional<Row> NextStored();
  [[nodiscard]] Entry Locate(const std::string& table, std::string_view row) const;
  [[nodiscard]] Entry LocateBefore(const std::string& table, std::string_view row) const;
  [[nodiscard]] std::optional<Entry> FirstInBounds(const std::string& table) const;
  [[nodiscard]] std::optional<Entry> After(const std::string& table, const Entry& entry) const;
  [[nodiscard]] Row RowOf(const std::string& table, const Entry& entry) const;
  [[nodiscard]] bool Selects(const Cell& cell) const;
  Row Filtered(const Row& stored);
  void ApplyFilter(const Row& stored, Row& row);

  const Cluster* cluster_;
  Scan scan_;  // Its start moves on past each row that is read.
  std::unique_ptr<Filter> filter_;
  std::vector<std::string> tables_;  // Those that are left, the current one last.
  bool lists_regions_;               // Rather than looking for one.
  std::vector<RegionInfo> regions_;  // If so, those of the current table.
  std::vector<Row> namespaces_;  // For hbase:namespace: the rows that are left, the next one last.
  Row row_;
  std::span<const Cell> unsent_;  // The end of `row_`.
};

}  // namespace hblite::server::rpc
