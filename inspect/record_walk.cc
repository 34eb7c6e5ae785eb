#include "inspect/record_walk.h"

#include <algorithm>

#include "inspect/words.h"

namespace hblite::inspect {

using Kind = RecordPiece::Kind;

std::string RecordPiece::Describe() const {
  const std::string size = Counted(bytes, "byte");
  if (kind == Kind::kZeros) return size + " of zeros, which later writes would have replaced";
  if (kind == Kind::kDamaged) return "damage to " + size + " that had been synced";
  return "a torn write of " + size + ", as a crash leaves; damage to the last sync looks the same";
}

std::optional<RecordPiece> RecordWalk::Next() {
  const std::uint64_t offset = position_.offset;
  if (offset >= file_.size()) return std::nullopt;
  if (const std::optional<wal::Record> record = RecordAt(offset)) {
    position_.offset += wal::kHeaderBytes + record->payload.size();
    return RecordPiece{record->payload.empty() ? Kind::kSeal : Kind::kRecord, offset,
                       position_.offset - offset, *record};
  }
  const std::uint64_t end = position_.offset = NextRecordFrom(offset);
  Kind kind = WasSynced(offset, end) ? Kind::kDamaged : Kind::kTorn;
  if (end == file_.size() && AreZeros(offset, end)) kind = Kind::kZeros;
  return RecordPiece{kind, offset, end - offset};
}

std::optional<wal::Record> RecordWalk::RecordAt(std::uint64_t offset) {
  const wal::Position position{position_.file_number, offset};
  const auto bytes = wal::PayloadBytes(file_.At(offset, wal::kHeaderBytes), position);
  if (!bytes || *bytes > wal::kMaxRecordBytes || offset + *bytes > file_.size())
    return std::nullopt;
  return wal::DecodeRecordAt(file_.At(offset, wal::kHeaderBytes + *bytes), position);
}

// Or the end of the file.
std::uint64_t RecordWalk::NextRecordFrom(std::uint64_t offset) {
  while (offset < file_.size() && !RecordAt(offset)) ++offset;
  return offset;
}

bool RecordWalk::WasSynced(std::uint64_t offset, std::uint64_t next_record) {
  looked_to_ = std::max(looked_to_, next_record);
  while (synced_to_ <= offset && looked_to_ < file_.size()) {
    const std::optional<wal::Record> record = RecordAt(looked_to_);
    looked_to_ += record ? wal::kHeaderBytes + record->payload.size() : 1;
    if (record) synced_to_ = std::max(synced_to_, record->synced_offset);
  }
  return synced_to_ > offset;
}

bool RecordWalk::AreZeros(std::uint64_t offset, std::uint64_t end) {
  constexpr std::uint64_t kStep = 64 << 10;
  for (; offset < end; offset += kStep) {
    if (file_.At(offset, kStep).find_first_not_of('\0') != std::string_view::npos) return false;
  }
  return true;
}

}  // namespace hblite::inspect
