// api/embedded/table_scanner.h: a scan as its caller sees it: across regions row by row, or within
// one region in the rounds that a remote client asks for.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "hazards/read_hazards.h"
#include "hblite/fetch.h"
#include "hblite/query.h"
#include "master/database.h"
#include "region/region_scanner.h"

namespace hblite::api {

// A scanner is used through Next or through Fetch, according to its constructor.
class TableScanner {
 public:
  TableScanner(std::shared_ptr<master::Database> database, std::string_view table, Scan scan,
               storage::ReadObserver* observer = nullptr);
  TableScanner(std::shared_ptr<master::Database> database, std::string_view table, Scan scan,
               std::uint64_t region_id, std::uint64_t read_point);

  // Null at the end.
  const Row* Next();

  FetchSummary Fetch(const FetchLimits& limits, const std::function<void(const Row&)>& sink);

  [[nodiscard]] std::uint64_t read_point() const { return scanner_->read_point(); }

 private:
  void CheckUsable();
  std::shared_ptr<region::OpenTable> LookUp(std::string_view table);
  void EnterRegionAtStart(const region::OpenTable& table);
  void Enter(const region::Region& region, std::uint64_t read_point);
  void LeaveRegion();
  void Guarded(const auto& step);
  void CountRowEndedByThis();
  void CountThis();

  const std::shared_ptr<master::Database> database_;  // First, since all below refers into it.
  std::uint64_t catalog_version_ = 0;                 // When the table was last found enabled.
  Scan scan_;                                         // Its start moves on with each region.
  storage::ReadObserver* const observer_ = nullptr;
  std::shared_ptr<const region::TableSchema> schema_;
  std::string region_edge_;  // Where the scan leaves this region.
  std::optional<region::RegionScanner> scanner_;
  hazards::ReadWatch watch_;
  std::exception_ptr failure_;
  Row row_;
  std::uint64_t block_bytes_reported_ = 0;
  bool region_gave_rows_ = false;
  std::int64_t whole_rows_ = 0;
  std::string partial_row_;  // The key of the last result, if that was partial.
};

}  // namespace hblite::api
