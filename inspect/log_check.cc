#include "inspect/log_check.h"

#include <algorithm>
#include <limits>
#include <string>

#include "hblite/error.h"
#include "inspect/words.h"
#include "region/log_entry.h"

namespace hblite::inspect {
namespace {

using Kind = RecordPiece::Kind;

// Most of a damaged record is often still right, though nothing says which part.
std::string GuessAtRow(FileWindow& file, const RecordPiece& gap) try {
  constexpr std::uint64_t kMostBytes = 1 << 20;
  if (gap.bytes <= wal::kHeaderBytes) return "";
  region::LogEntryReader entry(
      file.At(gap.offset + wal::kHeaderBytes, std::min(gap.bytes - wal::kHeaderBytes, kMostBytes)));
  if (!entry.NextSlice()) return "";
  return "; it may have begun with a write to row " + Quoted(entry.cells()[0].row);
} catch (const Error&) {
  return "";
}

}  // namespace

bool IsLogEntry(std::string_view payload) try {
  for (region::LogEntryReader entry(payload); entry.NextSlice();) {
  }
  return true;
} catch (const Error&) {
  return false;
}

bool LogCheck::Read(FileWindow& file, std::uint64_t number, bool later_one_has_bytes) {
  bool sealed = false;
  bool met_gap = false;
  bool ends_in_damage = false;
  std::uint64_t end = 0;
  RecordWalk walk(file, {number, 0});
  while (std::optional<RecordPiece> piece = walk.Next()) {
    if (piece->kind == Kind::kZeros) break;
    end = piece->offset + piece->bytes;
    if ((piece->kind == Kind::kRecord && !IsLogEntry(piece->record.payload)) ||
        (piece->kind == Kind::kTorn && later_one_has_bytes && !sealed)) {
      piece->kind = Kind::kDamaged;
    }
    ends_in_damage = piece->kind == Kind::kDamaged;
    if (piece->is_gap()) {
      met_gap |= !sealed;
      Finding finding{file.name(), piece->offset, piece->Describe() + GuessAtRow(file, *piece)};
      ends_in_damage ? OpenGap(std::move(finding)) : report_.notes.push_back(std::move(finding));
    } else {
      sealed = piece->kind == Kind::kSeal;
      Take(piece->record);
    }
  }
  if (later_one_has_bytes && !sealed && !ends_in_damage) {
    OpenGap({file.name(), end, "the log is cut short, and a later one goes on"});
  }
  // Zeros in place of the last writes would pass for their never having been made.
  for (Finding& finding : file.Unreadable()) OpenGap(std::move(finding));
  return sealed && !met_gap;
}

void LogCheck::Take(const wal::Record& record) {
  const bool is_seal = record.payload.empty();
  CloseGap(is_seal ? record.sequence : record.sequence - 1);
  last_sequence_ = record.sequence;
  if (is_seal) return;
  ++report_.writes;
  for (region::LogEntryReader entry(record.payload); entry.NextSlice();) {
    if (entry.family_id() != region::kExpiryNotes)
      ids.insert({entry.table_id(), entry.family_id()});
  }
}

void LogCheck::OpenGap(Finding damage) {
  if (!gap_) gap_ = damage;
  report_.damage.push_back(std::move(damage));
}

void LogCheck::CloseGap(std::uint64_t last_in_gap) {
  if (gap_ && last_in_gap > last_sequence_) {
    lost_ = {lost_ ? lost_->first_damage : *gap_, last_in_gap};
  }
  gap_.reset();
}

std::optional<LogCheck::LostWrites> LogCheck::lost() const {
  if (!gap_) return lost_;
  return LostWrites{lost_ ? lost_->first_damage : *gap_, std::numeric_limits<std::uint64_t>::max()};
}

}  // namespace hblite::inspect
