// hblite/metrics.h: what the engine holds and has done.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hblite/schema.h"

namespace hblite {

// One family in one region.
struct StoreMetrics {
  std::string family;
  std::uint64_t memstore_bytes = 0;
  std::uint64_t memstore_cells = 0;
  std::uint64_t files = 0;
  std::vector<std::string> file_names{};  // Oldest first.
  std::uint64_t file_bytes = 0;
  std::uint64_t file_cells = 0;  // Counts all of a file that a split left shared.
};

struct RegionMetrics {
  RegionInfo info;
  std::vector<StoreMetrics> stores;
  bool compacting = false;
};

// Counters run from the opening of the connection.
struct Metrics {
  std::uint64_t memstore_bytes = 0;
  std::uint64_t block_cache_bytes = 0;
  std::uint64_t log_records = 0;
  std::uint64_t log_bytes = 0;
  std::uint64_t log_syncs = 0;
  std::uint64_t log_rolls = 0;
  std::uint64_t flushes = 0;
  std::uint64_t flush_bytes = 0;
  std::uint64_t compactions = 0;
  std::uint64_t compaction_bytes = 0;
  std::uint64_t background_jobs = 0;  // Flushes and compactions now queued or running.
};

}  // namespace hblite
