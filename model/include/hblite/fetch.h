// hblite/fetch.h: one round of a scan of one region, as a region server would answer it.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace hblite {

struct FetchLimits {
  int results = std::numeric_limits<int>::max();
  int rows = 0;  // Whole rows after which the scan is done; 0 for no limit.
  std::size_t bytes = std::numeric_limits<std::size_t>::max();
  std::optional<std::chrono::nanoseconds> time{};
  bool allow_partial_rows = false;  // Whether `bytes` and `time` may cut a row.
};

struct FetchSummary {
  bool more_in_region = true;
  bool scan_done = false;     // No later region needs reading.
  bool ends_mid_row = false;  // The final word on the last result's may_have_more_cells.
  bool heartbeat = false;     // Time ran out, perhaps with no results.
  std::string cursor{};       // With a heartbeat: the row that was reached.
  std::uint64_t rows_scanned = 0;
  std::uint64_t rows_filtered = 0;
  std::uint64_t block_bytes_scanned = 0;
};

}  // namespace hblite
