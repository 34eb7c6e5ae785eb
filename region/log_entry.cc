#include "region/log_entry.h"

#include "manifest/stored_numbers.h"

namespace hblite::region {

void StartLogEntry(std::uint64_t table_id, std::int64_t last_assigned, Encoder& out) {
  out.Varint(table_id);
  out.Varint(last_assigned + 1);
}

void EncodeSlice(std::uint64_t family_id, std::span<const Cell> cells, storage::Stamp& previous,
                 Encoder& out) {
  out.Varint(family_id);
  out.SizedBytes(cells.front().row);
  out.Varint(cells.size());
  for (const Cell& cell : cells) {
    previous.sequence = cell.sequence;  // The record's header has the one that counts.
    out.Commit(storage::EncodeCell(out.Reserve(storage::MaxEncodedBytes(cell)), cell, previous));
  }
}

void EncodeLogEntry(const TableSchema& schema, const Edit& edit, std::int64_t last_assigned,
                    Encoder& out) {
  StartLogEntry(schema.id, last_assigned, out);
  storage::Stamp previous;
  for (const Edit::Slice& slice : edit.slices) {
    if (slice.logged)
      EncodeSlice(schema.families[slice.store].id, edit.CellsOf(slice), previous, out);
  }
}

LogEntryReader::LogEntryReader(std::string_view payload)
    : in_(payload),
      table_id_(in_.Varint()),
      last_assigned_(manifest::ClampedTime(static_cast<std::int64_t>(in_.Varint() - 1))) {}

bool LogEntryReader::NextSlice() {
  if (in_.done()) return false;
  family_id_ = in_.Varint();
  last_.row = in_.SizedBytes();
  cells_.clear();
  for (std::uint64_t count = in_.Varint(); count > 0; --count) {
    storage::DecodeCell(in_, last_);
    if (last_.type != CellType::kPut && last_.type < CellType::kDelete) ThrowMalformed();
    cells_.push_back(last_);
  }
  if (cells_.empty() || last_.row.empty() || last_.row.size() > kMaxRowBytes) ThrowMalformed();
  return true;
}

}  // namespace hblite::region
