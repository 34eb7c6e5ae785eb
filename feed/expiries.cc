#include "feed/expiries.h"

#include <algorithm>
#include <limits>
#include <string>

#include "region/region_scanner.h"
#include "storage/expiry.h"

namespace hblite::feed {
namespace {

using storage::FileInfo;
using storage::FilePart;
using storage::Store;

constexpr std::int64_t kEarliest = std::numeric_limits<std::int64_t>::min();
constexpr std::uint64_t kEveryWrite = std::numeric_limits<std::uint64_t>::max();

// Every stored cell, with no rule applied.
class StoredCells {
 public:
  StoredCells(const Store& store, const FamilyDescriptor& family, const storage::RowBounds& bounds,
              std::uint64_t read_point)
      : merger_(store.Open(bounds, {.family = &family, .purpose = storage::Purpose::kMinorRewrite},
                           read_point, Uncached(use_))) {}

  storage::Merger* operator->() { return &merger_; }

 private:
  static storage::BlockUse& Uncached(storage::BlockUse& use) {
    use.keep_in_cache = false;
    return use;
  }

  storage::BlockUse use_;
  storage::Merger merger_;
};

// Files of format 1 do not say, and have no time of creation either.
bool MayHaveCellTtls(const FileInfo& file) {
  return file.first_expiry != kLatestTimestamp || file.created_at == 0;
}

// Returns the widest interval, from the end of `interval`, in which nothing there expires.
Interval Sweep(const Store& store, const FamilyDescriptor& family, std::uint64_t read_point,
               Interval interval, const ExpirySweep::Sink& sink) {
  Interval quiet{kEarliest, kLatestTimestamp};
  for (StoredCells cells(store, family, {}, read_point); cells->valid(); cells->NextRow()) {
    bool given = false;
    do {
      const std::int64_t at = storage::ExpiredAt(cells->cell(), family);
      if (at > interval.through) {
        quiet.through = std::min(quiet.through, at - 1);
        continue;
      }
      quiet.after = std::max(quiet.after, at);
      if (at > interval.after && !std::exchange(given, true)) sink(cells->row());
    } while (cells->NextInRow());
  }
  return quiet;
}

// One store's rewrite.
class Rewrite {
 public:
  Rewrite(const Store& before, const Store& after, const FamilyDescriptor& family)
      : family_(family) {
    const auto is_in = [](const Store& store, const FilePart& part) {
      return std::ranges::count(store.files, part) > 0;
    };
    (after.frozen.empty() ? input_ : rivals_).frozen = before.frozen;
    rivals_.active = before.active;
    for (const FilePart& part : before.files) {
      const FileInfo& file = part.file->info();
      if (!is_in(after, part)) {
        input_.files.push_back(part);
      } else if (!file.only_puts || MayHaveCellTtls(file)) {
        rivals_.files.push_back(part);
      }
    }
    for (const FilePart& part : after.files) {
      if (!is_in(before, part)) output_cells_ += part.file->info().cells;
    }
  }

  // Cells that had expired by `floor` are known to be gone.
  [[nodiscard]] bool DropsAnything(std::int64_t floor) const {
    std::uint64_t cells = 0;
    bool all_expired = input_.frozen.empty();
    for (const auto& memstore : input_.frozen) cells += memstore->cells();
    for (const FilePart& part : input_.files) {
      cells += part.file->info().cells;
      all_expired &= storage::WhollyExpiredAt(part.file->info(), family_) <= floor;
    }
    return cells != output_cells_ && !all_expired;
  }

  // Calls `visit(row, expiry, is_suspect)` for each row of the input. A column shows its newest
  // put, which a rewrite keeps, unless a marker or a cell's TTL is in play: only then is it
  // suspect.
  void ForEachRow(Interval interval, const auto& visit) const {
    std::string column;
    for (StoredCells cells(input_, family_, {}, kEveryWrite); cells->valid(); cells->NextRow()) {
      const std::string row(cells->row());
      std::int64_t expiry = kEarliest;
      bool has_marker = false;
      bool has_ttl = false;
      bool has_versions = false;
      for (bool first = true; first || cells->NextInRow(); first = false) {
        const Cell& cell = cells->cell();
        const std::int64_t at = storage::ExpiredAt(cell, family_);
        if (interval.Contains(at)) expiry = std::max(expiry, at);
        has_marker |= cell.is_marker();
        has_ttl |= cell.ttl_ms != kNoTtl;
        has_versions |= !first && cell.qualifier == column;
        column = cell.qualifier;
      }
      visit(row, expiry, has_marker || (has_versions && (has_ttl || HasRival(row))));
    }
  }

 private:
  [[nodiscard]] bool HasRival(std::string_view row) const {
    return StoredCells(rivals_, family_, storage::RowBounds::Only(row), kEveryWrite)->valid();
  }

  const FamilyDescriptor& family_;
  Store input_;
  Store rivals_;  // The rest of the store, where it may hide a version.
  std::uint64_t output_cells_ = 0;
};

bool IsSame(const Cell& a, const Cell& b) { return CompareKeys(a, b) == 0 && a.value == b.value; }

}  // namespace

void ExpirySweep::ForEachRow(const region::TableSchema& schema, const region::Snapshot& snapshot,
                             Interval interval, const Sink& sink) {
  if (interval.after == interval.through) return;
  for (std::size_t i = 0; i < snapshot.stores->size(); ++i) {
    const FamilyDescriptor& family = schema.descriptor.families[i];
    const Store& store = (*snapshot.stores)[i];
    for (const FilePart& part : store.files) SweepFile(part, family, interval, sink);
    bool may_expire = false;
    store.ForEachMemstore([&](const storage::Memstore& memstore) {
      may_expire |=
          memstore.has_cell_ttls() ||
          storage::ExpiredAt({.timestamp = memstore.time_span().min}, family) <= interval.through;
    });
    if (may_expire)
      Sweep({store.active, store.frozen}, family, snapshot.read_point, interval, sink);
  }
}

void ExpirySweep::SweepFile(const FilePart& part, const FamilyDescriptor& family, Interval interval,
                            const Sink& sink) {
  constexpr std::size_t kMaxRemembered = 100'000;
  const FileInfo& file = part.file->info();
  if (storage::WhollyExpiredAt(file, family) <= interval.after) return;
  const bool by_cells = file.first_expiry < interval.through || file.created_at == 0;
  if (!by_cells &&
      storage::ExpiredAt({.timestamp = file.earliest_put}, family) > interval.through) {
    return;
  }
  const int ttl = family.min_versions > 0 ? kForever : family.ttl_seconds;
  const std::uint64_t key =
      Hash(part.share.start_row, Hash(part.share.end_row, Hash(std::to_string(ttl), file.number)));
  std::unique_lock lock(mutex_);
  if (const auto known = quiet_.find(key); known != quiet_.end()) {
    if (known->second.after <= interval.after && known->second.through >= interval.through) return;
  }
  lock.unlock();
  const Interval quiet = Sweep({.files = {part}}, family, kEveryWrite, interval, sink);
  lock.lock();
  if (quiet_.size() == kMaxRemembered) quiet_.clear();
  quiet_.insert_or_assign(key, quiet);
}

void ForEachRowAltered(const region::TableSchema& schema, const region::Snapshot& before,
                       const region::Snapshot& after, Interval interval,
                       const std::atomic<bool>* cancelled,
                       const std::function<void(std::string_view, std::int64_t)>& sink) {
  for (std::size_t i = 0; i < before.stores->size(); ++i) {
    const FamilyDescriptor& family = schema.descriptor.families[i];
    const Rewrite rewrite((*before.stores)[i], (*after.stores)[i], family);
    if (!rewrite.DropsAnything(interval.after)) continue;
    Query query;
    query.columns.AddFamily(family.name);
    query.cache_blocks = false;
    rewrite.ForEachRow(interval, [&](std::string_view row, std::int64_t expiry, bool is_suspect) {
      if (cancelled != nullptr && *cancelled)
        throw Error(ErrorCode::kNotServingRegion, "Cancelled");
      const auto read = [&](const region::Snapshot& snapshot) {
        return region::ReadOneRow(schema, snapshot, row, query, interval.through);
      };
      if (is_suspect && !std::ranges::equal(read(before), read(after), IsSame)) {
        sink(row, kLatestTimestamp);
      } else if (expiry != kEarliest) {
        sink(row, expiry);
      }
    });
  }
}

}  // namespace hblite::feed
