// inspect/picture.h: what an open store holds just now, for the inspector's page and for metrics.
//
// It is worked out when asked for, from what the engine keeps anyway, and reads no store file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/connection.h"
#include "region/history.h"

namespace hblite::inspect {

// Sums over some regions.
struct Totals {
  static constexpr std::uint64_t kNoSequence = ~std::uint64_t{0};

  std::uint64_t regions = 0;
  std::uint64_t files = 0;  // A file counts for each region that shares it.
  std::uint64_t file_bytes = 0;
  std::uint64_t memstore_bytes = 0;
  std::uint64_t memstore_cells = 0;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  std::uint64_t most_sources = 0;  // The memstores and files of the store that has the most.
  std::uint64_t first_unflushed = kNoSequence;
};

struct TableSummary {
  std::string name;
  bool enabled = true;
  Totals totals{};  // Its reads and writes include those of its former regions.
};

struct FilePicture {
  std::string table;
  std::string family;
  std::uint64_t number;
  std::uint64_t bytes;  // Of the region's share.
  std::uint64_t cells;  // This and the rest are of the whole file.
  std::uint64_t markers;
  std::string first_row;
  std::string last_row;
  std::uint64_t min_sequence;
  std::uint64_t max_sequence;
  bool shared;
};

struct StorePicture {
  static constexpr std::size_t kMaxFiles = 24;

  std::string family;
  std::uint64_t memstore_bytes = 0;
  std::uint64_t memstore_cells = 0;
  bool flushing = false;
  std::uint64_t file_count = 0;
  std::vector<FilePicture> files{};  // The newest, first.
};

struct RegionPicture {
  static constexpr std::size_t kMaxStores = 8;

  RegionInfo info;
  bool compacting = false;
  Totals totals{};
  std::vector<StorePicture> stores{};
};

// Neighbouring regions, taken together so that any table fits across a screen.
struct Stretch {
  std::size_t first_region = 0;
  std::string start_key;
  Totals totals{};
};

struct TablePicture {
  static constexpr std::size_t kMaxStretches = 100;

  std::uint64_t families = 0;
  std::uint64_t flush_bytes = 0;
  std::vector<Stretch> stretches{};
  std::size_t first_region = 0;
  std::vector<RegionPicture> regions{};
};

struct LogPicture {
  struct Segment {
    std::uint64_t number;
    std::uint64_t bytes;
  };

  std::uint64_t last_sequence = 0;
  std::vector<Segment> segments{};  // Oldest first.
};

// Sorted by name.
std::vector<TableSummary> SummarizeTables(const Connection& db);

// Has `count` regions in detail from the index `first`, or the last ones if that is too far.
TablePicture PictureOfTable(const Connection& db, std::string_view table, std::size_t first,
                            std::size_t count);

LogPicture PictureOfLog(const Connection& db);

// The store files of all tables, but for those whose names are in the sorted list.
std::vector<FilePicture> FilesBesides(const Connection& db, const std::vector<std::string>& names);

// The region with the most bytes in memstores and files.
std::uint64_t LargestRegion(const Connection& db, std::string_view table);

// Oldest first.
std::vector<region::Event> EventsOf(const Connection& db);

}  // namespace hblite::inspect
