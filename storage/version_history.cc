#include "storage/version_history.h"

#include <algorithm>

namespace hblite::storage {

void VersionHistory::StartRow() { family_ = {{kNever, {}}}; }

void VersionHistory::StartColumn() {
  column_ = family_;
  last_put_timestamp_ = -1;
}

void VersionHistory::Add(const Cell& marker) {
  if (marker.type == CellType::kDeleteFamily || marker.type == CellType::kDeleteFamilyVersion) {
    AddTo(family_, marker);
  }
  AddTo(column_, marker);  // Family markers lie in the empty column, and bear on it too.
}

void VersionHistory::AddTo(Eras& eras, const Cell& marker) {
  if (marker.type >= CellType::kDeleteColumn) {
    eras[marker.sequence] = {.hides_up_to = marker.timestamp};
    return;
  }
  Era& era = eras.lower_bound(marker.sequence)->second;
  era.version_markers.emplace(marker.timestamp, marker.sequence);
  const std::set<Sequence>& later = era.held_at.lower_bound(marker.sequence)->second;
  era.held_at[marker.sequence] = {later.begin(), later.lower_bound(marker.sequence)};
}

VersionHistory::Fate VersionHistory::FateOf(const Cell& put) {
  Sequence replaced_at = kNever;
  if (put.timestamp == last_put_timestamp_) {
    replaced_at = last_put_sequence_;
  } else {
    last_put_timestamp_ = put.timestamp;
    last_put_sequence_ = put.sequence;
  }

  for (auto entry = column_.lower_bound(put.sequence); entry != column_.end(); ++entry) {
    Era& era = entry->second;
    const auto marker = era.version_markers.lower_bound({put.timestamp, put.sequence});
    const bool deleted = marker != era.version_markers.end() && marker->first == put.timestamp;
    const Sequence gone_at = std::min(replaced_at, deleted ? marker->second : kNever);
    for (auto moment = era.held_at.lower_bound(put.sequence);
         moment != era.held_at.end() && moment->first <= gone_at; ++moment) {
      if (moment->second.size() >= max_versions_) return Fate::kPushedOut;
      moment->second.insert(put.sequence);
    }
    if (deleted || put.timestamp <= era.hides_up_to) return Fate::kDeleted;
  }
  return replaced_at == kNever ? Fate::kVisible : Fate::kPushedOut;
}

}  // namespace hblite::storage
