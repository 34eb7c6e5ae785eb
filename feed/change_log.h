// feed/change_log.h: the writes, expiry notes and changes of schema between two positions, in
// order.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "feed/moment.h"
#include "region/log_entry.h"

namespace hblite::feed {

Change ChangeOf(const manifest::TableEvent& event);

// One table's part of the log, slice by slice.
class TableLog {
 public:
  TableLog(const io::Folder& folder, const Moment& moment, const FeedPosition& from,
           LogTail::Missing missing);

  // False at the end. Passes over the notes of expiries that `from` already includes.
  bool NextSlice();

  // The cells have no family or sequence, and last until the next slice.
  [[nodiscard]] std::span<const Cell> cells() const { return entry_->cells(); }
  [[nodiscard]] std::uint64_t sequence() const { return sequence_; }
  [[nodiscard]] bool is_note() const { return entry_->family_id() == region::kExpiryNotes; }
  [[nodiscard]] std::string_view family() const { return families_.at(entry_->family_id()); }

 private:
  void Learn(const manifest::TableRecord& table);

  LogTail tail_;
  const FeedPosition from_;
  const std::uint64_t last_sequence_;
  std::set<std::uint64_t> table_ids_;  // Each truncation gives the table new ones.
  std::map<std::uint64_t, std::string> families_;
  std::optional<region::LogEntryReader> entry_;
  std::uint64_t sequence_ = 0;
};

class ChangeLog {
 public:
  // `moment` must outlive it.
  ChangeLog(const io::Folder& folder, const Moment& moment, const FeedPosition& from,
            LogTail::Missing missing);

  // False at the end.
  bool Next(Change& change);

 private:
  TableLog log_;
  std::deque<manifest::TableEvent> events_;
  bool has_slice_;
};

}  // namespace hblite::feed
