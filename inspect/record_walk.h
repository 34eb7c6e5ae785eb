// inspect/record_walk.h: every byte of a log or manifest, as records and the gaps between them.
//
// wal::LogReader stops at the first gap. This goes on, and tells damage from a torn write by the
// same rule: whether a later record says that the gap was synced.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "inspect/file_window.h"
#include "wal/record.h"

namespace hblite::inspect {

struct RecordPiece {
  enum class Kind { kRecord, kSeal, kZeros, kTorn, kDamaged };

  Kind kind;
  std::uint64_t offset;
  std::uint64_t bytes;
  wal::Record record{};  // Its payload lasts until the file is read again.

  [[nodiscard]] bool is_gap() const { return kind > Kind::kSeal; }

  // For a gap.
  [[nodiscard]] std::string Describe() const;
};

class RecordWalk {
 public:
  RecordWalk(FileWindow& file, wal::Position start) : file_(file), position_(start) {}

  std::optional<RecordPiece> Next();

 private:
  std::optional<wal::Record> RecordAt(std::uint64_t offset);
  std::uint64_t NextRecordFrom(std::uint64_t offset);
  bool WasSynced(std::uint64_t offset, std::uint64_t next_record);
  bool AreZeros(std::uint64_t offset, std::uint64_t end);

  FileWindow& file_;
  wal::Position position_;
  std::uint64_t looked_to_ = 0;  // The records up to here say that
  std::uint64_t synced_to_ = 0;  // this much was synced.
};

}  // namespace hblite::inspect
