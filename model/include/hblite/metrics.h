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
  std::uint64_t file_cells = 0;    // Counts all of a file that a split left shared.
  std::uint64_t shared_files = 0;  // Those of which a split left it a part: HBase's references.
};

struct RegionMetrics {
  RegionInfo info;
  std::vector<StoreMetrics> stores;
  bool compacting = false;
  bool major_compacting = false;  // A compaction now running takes all the files of a store.
  // When the oldest file that came from such a compaction was written, in ms. 0 if there is none.
  std::int64_t last_major_compaction = 0;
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
  std::uint64_t background_jobs = 0;  // Flushes, compactions and splits now queued or running.
  std::uint64_t expired_files = 0;    // Dropped whole, without a rewrite.
  std::uint64_t splits = 0;
  std::uint64_t merges = 0;
  std::uint64_t manifest_bytes = 0;  // With the log, flushes and compactions: all that is written.
  std::uint64_t disk_bytes = 0;      // What the folder holds now, but for files being written.
  std::uint64_t write_delay_us = 0;  // Writers were slowed for this long, so that flushes keep up.
  std::uint64_t cache_hits = 0;
  std::uint64_t cache_misses = 0;
  std::uint64_t blocks_read = 0;  // From files.
  std::uint64_t bloom_skips = 0;  // Files that a read did not enter, on a bloom filter's word.
  std::uint64_t open_files = 0;
};

}  // namespace hblite
