#include "region/log_entry.h"

#include "region/stored_numbers.h"
#include "storage/cell_codec.h"

namespace hblite::region {

void EncodeLogEntry(const TableSchema& schema, const Edit& edit, std::int64_t last_assigned,
                    Encoder& out) {
  out.Varint(schema.id);
  out.Varint(last_assigned + 1);
  storage::Stamp previous;
  for (const Edit::Slice& slice : edit.slices) {
    if (!slice.logged) continue;
    out.Varint(schema.families[slice.store].id);
    out.SizedBytes(edit.cells[slice.first].row);
    out.Varint(slice.count);
    for (const Cell& cell : edit.CellsOf(slice)) {
      previous.sequence = cell.sequence;  // The record's header has the one that counts.
      out.Commit(storage::EncodeCell(out.Reserve(storage::MaxEncodedBytes(cell)), cell, previous));
    }
  }
}

LogEntryReader::LogEntryReader(std::string_view payload)
    : in_(payload),
      table_id_(in_.Varint()),
      last_assigned_(ClampedTime(static_cast<std::int64_t>(in_.Varint() - 1))) {}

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
