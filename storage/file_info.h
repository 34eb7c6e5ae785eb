// storage/file_info.h: what is known of a store file without opening it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/schema.h"
#include "model/order.h"
#include "storage/time_span.h"

namespace hblite::storage {

// What a reader checks before RocksDB parses an SST. RocksDB's footer has no checksum of its own.
struct SstIdentity {
  std::uint64_t bytes = 0;  // From the start of the file to the end of the SST.
  std::uint64_t footer_hash = 0;
};

struct EarlierSst {
  std::uint32_t last_entry = 0;
  SstIdentity identity{};
};

// How a file's blooms were made, whatever its family asks for now.
struct BloomKind {
  BloomType type = BloomType::kNone;
  std::uint32_t prefix_bytes = 0;  // Only for ROWPREFIX_FIXED_LENGTH.
};

// Kept in the manifest, so that opening a store, and most skipping, reads no file.
struct FileInfo {
  std::uint64_t number = 0;
  SstIdentity identity{};  // Of its last SST, and most files have no other.
  std::uint64_t cells = 0;
  BloomKind bloom{};
  std::string first_row{};
  std::string last_row{};
  TimeSpan time_span{};
  std::int64_t earliest_put = kLatestTimestamp;
  std::uint64_t min_sequence = ~std::uint64_t{0};
  std::uint64_t max_sequence = 0;
  bool only_puts = false;  // Files from the first release do not say.
  std::vector<EarlierSst> earlier_ssts{};
  std::int64_t created_at = 0;
  bool is_major = false;  // Written by a compaction of all of a store's files.
  std::uint64_t markers = 0;
  // When the cells' own TTLs run out. A cell without one counts as never.
  std::int64_t first_expiry = kLatestTimestamp;
  std::int64_t last_expiry = kLatestTimestamp;

  // For each cell, in order.
  void Include(const Cell& cell) {
    if (cells++ == 0) {
      first_row = cell.row;
      last_expiry = -1;
    }
    time_span.Include(cell);
    if (cell.is_marker()) {
      ++markers;
    } else {
      earliest_put = std::min(earliest_put, cell.timestamp);
    }
    const std::int64_t expiry = EndOfTtl(cell);
    first_expiry = std::min(first_expiry, expiry);
    last_expiry = std::max(last_expiry, expiry);
    min_sequence = std::min(min_sequence, cell.sequence);
    max_sequence = std::max(max_sequence, cell.sequence);
  }

  [[nodiscard]] std::size_t SstWith(std::uint32_t entry) const {
    return std::ranges::lower_bound(earlier_ssts, entry, {}, &EarlierSst::last_entry) -
           earlier_ssts.begin();
  }
};

// The rows [start_row, end_row) of a file. An empty bound is open.
struct FileShare {
  std::string start_row{};
  std::string end_row{};
  std::uint64_t bytes = 0;  // An estimate, unless it is the whole file.

  [[nodiscard]] bool is_whole() const { return start_row.empty() && end_row.empty(); }
  [[nodiscard]] bool Contains(std::string_view row) const {
    return CompareBytes(row, start_row) >= 0 && (end_row.empty() || CompareBytes(row, end_row) < 0);
  }
};

}  // namespace hblite::storage
