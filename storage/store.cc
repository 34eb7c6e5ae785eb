#include "storage/store.h"

#include <string>

#include "hblite/bytes.h"
#include "model/order.h"
#include "storage/bloom.h"

namespace hblite::storage {
namespace {

bool MayHoldRows(const FileInfo& file, const RowBounds& bounds) {
  const std::string_view low = bounds.reversed ? bounds.stop : bounds.start;
  const std::string_view high = bounds.reversed ? bounds.start : bounds.stop;
  return CompareBytes(file.last_row, low) >= 0 &&
         (high.empty() || CompareBytes(file.first_row, high) <= 0);
}

// If all the rows of a scan share the prefix of a file's bloom, so does the first that it has.
bool MayHoldPrefix(const StoreFile& file, const RowBounds& bounds) {
  const BloomKind kind = file.info().bloom;
  const std::string_view low = bounds.reversed ? bounds.stop : bounds.start;
  const std::string_view high = bounds.reversed ? bounds.start : bounds.stop;
  if (kind.prefix_bytes == 0 || low.size() < kind.prefix_bytes || high.empty()) return true;
  const std::string_view prefix = low.substr(0, kind.prefix_bytes);
  const bool includes_high = bounds.reversed ? bounds.include_start : bounds.include_stop;
  if (!high.starts_with(prefix) && (includes_high || high != Bytes::PrefixSuccessor(prefix))) {
    return true;
  }
  const std::uint32_t partition = file.TopIndex().LowerBound(Cell::FirstOn(low));
  if (partition == file.TopIndex().runs()) return false;
  if (file.BloomMayHave(partition, RowKeyFor(kind, prefix))) return true;
  file.counters().bloom_skips.Add();
  return false;
}

// A rewrite skips nothing: under NEW_VERSION_BEHAVIOR even expired cells count.
bool MayHoldTimes(TimeSpan span, const VisibilityRules& rules) {
  if (rules.purpose != Purpose::kRead && rules.purpose != Purpose::kRawRead) return true;
  return span.Overlaps(rules.time_range) &&
         (rules.family->min_versions > 0 || span.max >= rules.OldestUnexpired());
}

std::unique_ptr<Cursor> AtStart(std::unique_ptr<Cursor> cursor, const RowBounds& bounds) {
  // A zero byte makes the very next key.
  const bool after_start = !bounds.start.empty() && bounds.include_start == bounds.reversed;
  const std::string next_row = after_start ? std::string(bounds.start) + '\0' : std::string();
  const std::string_view row = after_start ? next_row : bounds.start;
  const bool found =
      bounds.reversed ? cursor->SeekRowBefore(row) : cursor->Seek(Cell::FirstOn(row));
  return found ? std::move(cursor) : nullptr;
}

}  // namespace

Merger Store::Open(const RowBounds& bounds, const VisibilityRules& rules, std::uint64_t read_point,
                   BlockUse& use) const {
  const std::string_view family = rules.family->name;
  const bool one_row = bounds.is_one_row() && !bounds.reversed;  // Hints go by the direction.
  const std::uint64_t row_hash = one_row ? Hash(bounds.start) : 0;
  Merger::Cursors cursors(&use.scratch);
  cursors.reserve(1 + frozen.size() + files.size());
  if (use.observer != nullptr) [[unlikely]]
    use.observer->Opening(*this, bounds, rules, read_point);
  const auto add = [&](const void* source, std::unique_ptr<Cursor>&& cursor)
      __attribute__((always_inline)) {
    if (!cursor) return use.NoteSkip(source, Skip::kNothingThere);
    cursors.push_back(std::move(cursor));
  };

  ForEachMemstore([&](const Memstore& memstore) {
    if (!MayHoldTimes(memstore.time_span(), rules)) return use.NoteSkip(&memstore, Skip::kTimes);
    add(&memstore, one_row ? memstore.CursorOnRow(family, read_point, bounds.start, row_hash)
                           : AtStart(memstore.NewCursor(family, read_point), bounds));
  });
  // Files need no read point: a write is visible before the file that holds it is.
  for (const FilePart& part : files) {
    const StoreFile& file = *part.file;
    if (!MayHoldTimes(file.info().time_span, rules)) {
      use.NoteSkip(&part, Skip::kTimes);
    } else if (!MayHoldRows(file.info(), bounds) ||
               (one_row && !part.share.is_whole() && !part.share.Contains(bounds.start))) {
      use.NoteSkip(&part, Skip::kRows);
    } else if (one_row) {
      add(&part, FileCursorOnRow(part, rules, use, bounds.start, row_hash));
    } else if (MayHoldPrefix(file, bounds)) {
      add(&part, AtStart(NewFileCursor(part, rules, use), bounds));
    } else {
      use.NoteSkip(&part, Skip::kBloom);
    }
  }
  return {std::move(cursors), one_row           ? Merger::Order::kOneRow
                              : bounds.reversed ? Merger::Order::kReversed
                                                : Merger::Order::kForward};
}

}  // namespace hblite::storage
