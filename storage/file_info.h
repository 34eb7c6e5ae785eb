// storage/file_info.h: what is known of a store file without opening it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/time_span.h"

namespace hblite::storage {

// What a reader checks before RocksDB parses the file. RocksDB's footer has no checksum of its own.
struct SstIdentity {
  std::uint64_t bytes = 0;
  std::uint64_t footer_hash = 0;

  bool operator==(const SstIdentity&) const = default;
};

// Kept in the manifest, so that opening a store, and most skipping, reads no file.
struct FileInfo {
  std::uint64_t number = 0;
  SstIdentity identity{};
  std::uint64_t cells = 0;
  bool has_bloom = false;
  std::string first_row{};
  std::string last_row{};
  TimeSpan time_span{};
  std::int64_t earliest_put = kLatestTimestamp;
  std::uint64_t min_sequence = ~std::uint64_t{0};
  std::uint64_t max_sequence = 0;
};

// The rows [start_row, end_row) of a file. An empty bound is open.
struct FileShare {
  std::string start_row{};
  std::string end_row{};
  std::uint64_t bytes = 0;  // An estimate, unless it is the whole file.

  [[nodiscard]] bool Contains(std::string_view row) const {
    return row >= start_row && (end_row.empty() || row < end_row);
  }
};

}  // namespace hblite::storage
