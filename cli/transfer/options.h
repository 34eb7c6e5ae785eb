// cli/transfer/options.h: what the user says about a file to import or export.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hblite/schema.h"

namespace hblite::transfer {

// Of one record, which is held whole. There is room for HBase's largest cell, with each byte
// escaped.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxCsvFields = 16'384;  // As in a spreadsheet.

// Each field is named after its flag; docs/import-export.md explains them.
struct Options {
  std::string table{};
  std::string file{};    // "-" for stdin or stdout.
  std::string format{};  // "csv", "tsv" or "jsonl". If empty, the file's extension.

  std::string separator{};
  std::string columns{};
  std::vector<std::string> types{};  // NAME=TYPE
  bool no_guard = false;

  // Import only.
  std::string key{};
  std::string family{};
  std::uint64_t skip = 0;
  bool trim = false;
  bool no_quotes = false;
  std::optional<std::int64_t> timestamp{};
  std::uint64_t from_line = 0;
  Attributes configuration{};   // The store's, for its limit on cells.
  std::size_t chunk_bytes = 0;  // Of the file, for each write. 0 suits the store.

  // Export only.
  std::string start_row{};
  std::string stop_row{};

  const std::atomic<int>* signal = nullptr;  // Nonzero when the user wants the work to stop.

  // 0 for JSON Lines. Throws if the format is unknown, or does not take an option that is set.
  [[nodiscard]] char Separator() const;

  void CheckInterrupt() const;
};

struct Summary {
  std::uint64_t rows = 0;
  std::uint64_t cells = 0;
  std::vector<std::string> notes{};  // For the user.
};

}  // namespace hblite::transfer
