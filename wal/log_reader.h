// wal/log_reader.h: replays one file of records, oldest first.
//
// Bytes that are not a record have two possible causes. Past the last sync they are a write that a
// crash cut short, which nobody was promised. Before it they are promised data that the disk has
// lost. Unsynced sectors land in any order, so a good record further on settles nothing by itself;
// one whose synced offset lies beyond the bad bytes does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hblite/error.h"
#include "wal/record.h"

namespace hblite::wal {

class LogReader {
 public:
  // `file` must outlive the reader and its records. `path` is for messages.
  LogReader(std::string path, std::string_view file, Position start);

  // Skips seals. Empty at the end or at a torn tail; throws kCorruption at lost data.
  [[nodiscard]] std::optional<Record> Next();

  // Once Next is empty: whether the last record was a seal.
  [[nodiscard]] bool sealed() const { return sealed_; }

  // An error that names the file, and the offset of the last record given or of the end reached.
  [[nodiscard]] Error Corruption(std::string_view problem) const;

 private:
  [[nodiscard]] bool LaterRecordCallsThisSynced() const;

  std::string path_;
  std::string_view file_;
  Position position_;
  std::uint64_t record_offset_ = 0;
  bool sealed_ = false;
};

}  // namespace hblite::wal
