#include "feed/change_log.h"

#include <algorithm>
#include <array>
#include <utility>

namespace hblite::feed {

Change ChangeOf(const manifest::TableEvent& event) {
  using Kind = Change::Kind;
  constexpr std::array kKinds = {Kind::kCreate, Kind::kAlter, Kind::kTruncate, Kind::kDrop};
  Change change{kKinds.at(static_cast<std::size_t>(event.kind)), event.sequence, event.start_key};
  change.end_row = event.end_key;
  if (event.after) change.schema = event.after->descriptor;
  return change;
}

TableLog::TableLog(const io::Folder& folder, const Moment& moment, const FeedPosition& from,
                   LogTail::Missing missing)
    : tail_(folder, moment.logs, std::move(missing)),
      from_(from),
      last_sequence_(moment.position.sequence) {
  if (moment.schema) Learn(moment.schema->ToRecord(/*enabled=*/true));
  for (const manifest::TableEvent& event : moment.events) {
    if (event.before) Learn(*event.before);
  }
}

void TableLog::Learn(const manifest::TableRecord& table) {
  table_ids_.insert(table.id);
  for (std::size_t i = 0; i < table.family_ids.size(); ++i) {
    families_[table.family_ids[i]] = table.descriptor.families[i].name;
  }
}

bool TableLog::NextSlice() {
  while (true) {
    while (entry_ && entry_->NextSlice()) {
      if (is_note() && cells().front().timestamp <= from_.time) continue;
      if (!is_note() && !families_.contains(entry_->family_id())) ThrowMalformed();
      return true;
    }
    entry_.reset();
    if (sequence_ >= last_sequence_) return false;
    const std::optional<wal::Record> record = tail_.Next();
    if (!record) return false;
    sequence_ = record->sequence;
    if (sequence_ <= from_.sequence || sequence_ > last_sequence_) continue;
    if (!table_ids_.contains(entry_.emplace(record->payload).table_id())) entry_.reset();
  }
}

ChangeLog::ChangeLog(const io::Folder& folder, const Moment& moment, const FeedPosition& from,
                     LogTail::Missing missing)
    : log_(folder, moment, from, std::move(missing)),
      events_(moment.events),
      has_slice_(log_.NextSlice()) {}

bool ChangeLog::Next(Change& change) {
  if (!events_.empty() && (!has_slice_ || events_.front().sequence < log_.sequence())) {
    change = ChangeOf(events_.front());
    events_.pop_front();
    return true;
  }
  if (!has_slice_) return false;
  change.kind = log_.is_note() ? Change::Kind::kExpiry : Change::Kind::kWrite;
  change.sequence = log_.sequence();
  change.row = log_.cells().front().row;
  CellList& list = change.cells.list();
  list.Clear();
  do {
    for (Cell cell : log_.is_note() ? std::span<const Cell>() : log_.cells()) {
      cell.family = log_.family();
      cell.sequence = change.sequence;
      list.Add(cell);
    }
    has_slice_ = log_.NextSlice();
  } while (has_slice_ && log_.sequence() == change.sequence && log_.cells()[0].row == change.row);
  const auto before = [](const Cell& a, const Cell& b) { return CompareKeys(a, b) < 0; };
  if (!std::ranges::is_sorted(list.cells(), before)) std::ranges::stable_sort(list.cells(), before);
  return true;
}

}  // namespace hblite::feed
