#include "hazards/write_hazards.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

namespace hblite::hazards {
namespace {

using std::chrono::nanoseconds;

// Two calls that are this far apart cannot share a millisecond, however fast the cluster.
constexpr nanoseconds kTieWindow = std::chrono::milliseconds(1);
constexpr std::size_t kMaxRecentMarkers = 64;

// What is remembered of one region's deletes. Guarded by its write lock.
struct DeleteHistory {
  // A marker that took its timestamp from the clock.
  struct Stamped {
    std::string row;
    std::string family;
    std::string qualifier;
    CellType type = CellType::kDelete;
    std::int64_t timestamp = 0;
    std::chrono::nanoseconds written{};
  };

  std::optional<std::int64_t> newest_marker;  // None is newer. Empty until it is first needed.
  std::vector<Stamped> recent;                // A ring.
  std::size_t stamped_count = 0;
  std::chrono::nanoseconds last_written{};
};

DeleteHistory& HistoryOf(region::Region& region) {
  if (!region.observed.has_value()) region.observed = DeleteHistory();
  return std::any_cast<DeleteHistory&>(region.observed);
}

// `marker` must sort before `put`.
bool Hides(const storage::VisibilityRules& rules, const Cell& marker, const Cell& put) {
  storage::Visibility visibility(rules);
  visibility.StartRow();
  visibility.Judge(marker);
  return visibility.Judge(put).reason == storage::Reason::kDeleted;
}

// The newest timestamp of all that was there before write number `sequence`. Any may be a marker's.
std::int64_t NewestBefore(const region::Stores& stores, std::uint64_t sequence) {
  std::int64_t newest = -1;
  for (const storage::Store& store : stores) {
    for (const storage::FilePart& part : store.files) {
      newest = std::max(newest, part.file->info().time_span.max);
    }
    store.ForEachMemstore([&](const storage::Memstore& memstore) {
      if (memstore.first_sequence() < sequence) newest = std::max(newest, memstore.time_span().max);
    });
  }
  return newest;
}

// Goes through the cells of one write, in the order that the caller gave them.
class EditCheck {
 public:
  EditCheck(HazardLog& log, region::Services& services, region::Region& region, std::int64_t now,
            nanoseconds arrived)
      : log_(log),
        services_(services),
        region_(region),
        history_(HistoryOf(region)),
        table_(region.schema().descriptor.name),
        sequence_(region.pending.sequence),
        now_(now),
        arrived_(arrived),
        may_tie_(!history_.recent.empty() && arrived - history_.last_written < kTieWindow) {
    if (!history_.newest_marker) history_.newest_marker = NewestBefore(*region.stores(), sequence_);
  }

  // `stamped` says that the server chose its timestamp.
  void Add(const Cell& cell, bool stamped) {
    if (!stamped) log_.CheckUnit(table_, cell, now_, "The timestamp of a write");
    if (cell.is_marker()) {
      history_.newest_marker = std::max(*history_.newest_marker, cell.timestamp);
      unindexed_markers_.push_back(&cell);
      // The marker for "the latest version" takes that version's timestamp, which is mostly past.
      if (stamped && cell.timestamp >= now_) stamped_markers_.push_back(&cell);
      return;
    }
    if (cell.timestamp <= *history_.newest_marker && ReportIfHidden(cell)) return;
    if (stamped && may_tie_) ReportIfTied(cell);
  }

  // Under a frozen clock a tie is no accident, and shows as a hidden put.
  void Finish() {
    if (stamped_markers_.empty() || services_.clock.IsFrozen()) return;
    history_.last_written = services_.options.clock->Monotonic();
    const std::size_t count = std::min(stamped_markers_.size(), kMaxRecentMarkers);
    for (const Cell* marker : std::span(stamped_markers_).last(count)) {
      const std::size_t slot = history_.stamped_count++ % kMaxRecentMarkers;
      auto& kept =
          slot < history_.recent.size() ? history_.recent[slot] : history_.recent.emplace_back();
      kept.row = marker->row;
      kept.family = marker->family;
      kept.qualifier = marker->qualifier;
      kept.type = marker->type;
      kept.timestamp = marker->timestamp;
      kept.written = history_.last_written;
    }
  }

 private:
  [[nodiscard]] storage::VisibilityRules RulesFor(std::size_t store) const {
    return {.family = &region_.schema().descriptor.families[store], .now = now_};
  }

  // A delete that follows a put in the same write is meant to hide it.
  bool CameBefore(const Cell& marker) {
    if (marker.sequence < sequence_) return true;
    for (const Cell* own : unindexed_markers_)
      own_markers_.emplace(own->row, own->family, own->qualifier);
    unindexed_markers_.clear();
    return own_markers_.contains({marker.row, marker.family, marker.qualifier});
  }

  bool ReportIfHidden(Cell put) {
    put.sequence = sequence_;
    const std::size_t store = region_.schema().IndexOf(put.family);
    const storage::VisibilityRules rules = RulesFor(store);
    storage::VisibilityRules from_put = rules;
    from_put.time_range.min = put.timestamp;  // So that older files are not opened.
    const std::shared_ptr<const region::Stores> stores = region_.stores();
    storage::BlockUse use;
    storage::Merger cells =
        (*stores)[store].Open(storage::RowBounds::Only(put.row), from_put, sequence_, use);

    // A family's markers lie in the column with no name. Whatever hides the put sorts before it.
    int budget = kMaxCellsChecked;
    for (const std::string_view column : {std::string_view(), put.qualifier}) {
      if (!cells.valid() || !cells.SeekInRow(Cell::FirstOn(put.row, {}, column))) break;
      while (cells.cell().qualifier == column && cells.cell().timestamp >= put.timestamp) {
        const Cell& marker = cells.cell();
        if (marker.is_marker() && Hides(rules, marker, put) && CameBefore(marker)) {
          log_.Report(Hazard::Kind::kHiddenPut, table_, put, [&] {
            return fmt::format(
                "The put of {} at {} is hidden by an earlier {} at {}. A delete hides by "
                "timestamp, not by order, until a major compaction removes it",
                ColumnName(put), put.timestamp, NameOf(marker.type), marker.timestamp);
          });
          return true;
        }
        if (--budget == 0 || !cells.NextInRow()) return false;
      }
    }
    return false;
  }

  void ReportIfTied(const Cell& put) {
    for (const DeleteHistory::Stamped& recent : history_.recent) {
      if (arrived_ - recent.written >= kTieWindow || recent.row != put.row ||
          recent.family != put.family || recent.qualifier > put.qualifier) {
        continue;
      }
      const Cell marker{.row = put.row,
                        .family = put.family,
                        .qualifier = recent.qualifier,
                        .timestamp = recent.timestamp,
                        .sequence = sequence_ - 1,
                        .type = recent.type};
      Cell tied = put;
      tied.timestamp = marker.timestamp;
      tied.sequence = sequence_;
      if (!Hides(RulesFor(region_.schema().IndexOf(put.family)), marker, tied)) continue;
      return log_.Report(Hazard::Kind::kDeletePutTie, table_, put, [&] {
        return fmt::format(
            "The put of {} came within a millisecond of a {} that covers it. A cluster may give "
            "both one timestamp, which hides the put. Wait, or give the timestamps yourself",
            ColumnName(put), NameOf(marker.type));
      });
    }
  }

  HazardLog& log_;
  region::Services& services_;
  const region::Region& region_;
  DeleteHistory& history_;
  const std::string_view table_;
  const std::uint64_t sequence_;
  const std::int64_t now_;
  const nanoseconds arrived_;
  const bool may_tie_;
  std::vector<const Cell*> stamped_markers_;

  // The write's own markers so far. They move to the set only if a put needs to look them up.
  std::vector<const Cell*> unindexed_markers_;
  std::set<std::tuple<std::string_view, std::string_view, std::string_view>> own_markers_;
};

}  // namespace

// An edit has a cell for each of its mutations' cells, or for each family if a Delete names none.
void WriteWatch::Written(region::Region& region, std::span<const Mutation* const> mutations,
                         const region::Edit& edit, std::int64_t now) const try {
  EditCheck check(log_, services_, region, now, arrived_);
  auto stored = edit.cells.begin();
  for (const Mutation* mutation : mutations) {
    for (const Cell& given : mutation->cells()) {
      check.Add(*stored++, given.timestamp == kLatestTimestamp);
    }
    if (!mutation->cells().empty()) continue;
    for (std::size_t i = 0; i < region.schema().families.size(); ++i) {
      check.Add(*stored++, mutation->timestamp() == kLatestTimestamp);
    }
  }
  check.Finish();
} catch (const Error& error) {
  // The write has been made, whatever file could not be read.
  services_.options.warn(fmt::format("A check for hazards failed: {}", error.what()));
}

}  // namespace hblite::hazards
