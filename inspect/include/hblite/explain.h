// hblite/explain.h: runs a read, and says what it did: which files it skipped, which blocks it
// read, and why each stored cell in its range was returned or hidden.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/connection.h"
#include "hblite/query.h"
#include "hblite/schema.h"

namespace hblite {

// A memstore or store file of a family that the read asked for.
struct ExplainedSource {
  enum class Use {
    kRead,
    kNothingThere,  // It was searched, and has no row for the read.
    kSkippedByKeyRange,
    kSkippedByTimeRange,
    kSkippedByTtl,
    kSkippedByBloom,
  };

  // One load of a block of cells, as `hblite dump` numbers them.
  struct Block {
    std::uint32_t partition = 0;
    std::uint32_t place = 0;
    std::size_t bytes = 0;  // Uncompressed.
    bool cached = false;
  };

  std::string family{};
  std::string name{};      // "memstore", "frozen memstore" or "file 7".
  std::uint64_t file = 0;  // Its number; 0 for a memstore.
  Use use = Use::kRead;
  std::string why{};  // `use` in printable words: "skipped by key range: it holds rows a to f".
  std::uint64_t blocks_cached = 0;
  std::uint64_t blocks_from_disk = 0;
  std::vector<Block> blocks{};  // The first of those.
};

// A stored cell. Its row, family, qualifier and value are raw bytes.
struct ExplainedCell {
  enum class Reason {
    kReturned,
    kMarker,       // Only a raw scan returns delete markers.
    kMasked,       // By the marker `cause`.
    kOverwritten,  // By `cause`, a later write of the same key.
    kExpired,
    kOutsideTimeRange,
    kNotSelected,
    kBeyondVersions,
    kFiltered,
    kBeforeOffset,  // Query::store_offset.
    kPastLimit,     // Query::store_limit.
  };

  // How the read met the cell.
  enum class Path {
    kJudged,
    kShortcut,       // Returned with no test, as its file had marked it a lone put.
    kPassedOver,     // A seek jumped it.
    kSourceSkipped,  // Its file or memstore was not read.
  };

  std::string row{};
  std::string family{};
  std::string qualifier{};
  std::int64_t timestamp = 0;
  CellType type = CellType::kPut;
  std::uint64_t sequence = 0;
  std::int64_t ttl_ms = kNoTtl;
  std::string value{};          // Its start. As returned, if a filter changed it.
  std::size_t value_bytes = 0;  // Its whole size.

  std::size_t source = 0;  // In its region's `sources`.
  Reason reason = Reason::kReturned;
  Path path = Path::kJudged;
  std::optional<std::size_t> cause{};  // In its region's `cells`.
  std::string why{};  // `reason` in printable words: "masked by DeleteColumn at 20 in file 7".
};

struct ExplainedRegion {
  RegionInfo info{};
  std::int64_t now = 0;                    // The time against which TTLs were tested.
  std::vector<ExplainedSource> sources{};  // By family, then newest first.
  std::vector<ExplainedCell> cells{};      // In the order of the read.
  bool ended_by_filter = false;            // Then the rows that it never reached are not listed.
};

struct Explanation {
  std::vector<ExplainedRegion> regions{};
  bool ended_by_limit = false;  // Then the rows after the last that it returned are not listed.
  bool truncated = false;       // The lists of regions or cells stop short, at ExplainOptions.

  // Of the whole read, even if the lists stop short.
  std::uint64_t regions_read = 0;
  std::uint64_t rows_returned = 0;
  std::uint64_t cells_returned = 0;
  std::uint64_t cells_judged = 0;
  std::uint64_t blocks_cached = 0;
  std::uint64_t blocks_from_disk = 0;
};

// These bound the explanation. The read itself always runs to its end.
struct ExplainOptions {
  std::size_t max_regions = 100;
  std::size_t max_cells = 1000;
  std::size_t max_key_bytes = 4 << 20;  // Of all those cells.
  std::size_t max_value_bytes = 64;     // Of each.
  std::size_t max_blocks = 16;          // Of each file.

  // Called now and then. It may throw to end a long read.
  std::function<void()> check_interrupt{};
};

// They throw what the read would, and kUnsupported unless the store is embedded.
Explanation Explain(const Connection& db, std::string_view table, const Get& get,
                    const ExplainOptions& options = {});
Explanation Explain(const Connection& db, std::string_view table, const Scan& scan,
                    const ExplainOptions& options = {});

// What the shell prints: whole lines of ASCII, with stored bytes escaped.
std::string ToText(const Explanation& explanation);

// "judged", "shortcut", "passed over" or "not read".
std::string_view NameOf(ExplainedCell::Path path);

}  // namespace hblite
