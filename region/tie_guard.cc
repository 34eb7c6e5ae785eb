#include "region/tie_guard.h"

#include <tsl/robin_map.h>

#include <algorithm>

#include "io/write_clock.h"
#include "model/coding.h"

namespace hblite::region {
namespace {

std::uint64_t FamilyKey(const Cell& cell) { return Hash(cell.family, Hash(cell.row)); }
std::uint64_t ColumnKey(const Cell& cell) { return Hash(cell.qualifier, FamilyKey(cell)); }

bool CoversFamily(const Cell& marker) {
  return marker.type == CellType::kDeleteFamily || marker.type == CellType::kDeleteFamilyVersion;
}

}  // namespace

struct TieGuard::Table {
  static constexpr std::size_t kMinSweepSize = 64;

  void ForgetBefore(std::int64_t now) {
    tsl::robin_map<std::uint64_t, Recent> kept;
    for (const auto& [key, recent] : entries) {
      if (std::max(recent.marker, recent.version) >= now) kept.emplace(key, recent);
    }
    sweep_size = std::max(kMinSweepSize, 2 * kept.size());
    kept.reserve(sweep_size);
    entries = std::move(kept);
  }

  tsl::robin_map<std::uint64_t, Recent> entries;
  std::size_t sweep_size = kMinSweepSize;
};

TieGuard::TieGuard() = default;
TieGuard::~TieGuard() = default;

void TieGuard::ForgetBefore(std::int64_t now) {
  if (table_) table_->ForgetBefore(now);
}

TieGuard::Call::Call(TieGuard& guard, std::int64_t now, bool frozen, bool has_waited)
    : guard_(guard),
      now_(now),
      frozen_(frozen),
      has_waited_(has_waited),
      quiet_(frozen || guard.newest_ < now) {}

TieGuard::Recent TieGuard::Call::Find(std::uint64_t key) const {
  if (quiet_) return {};
  const auto entry = guard_.table_->entries.find(key);
  return entry == guard_.table_->entries.end() ? Recent{} : entry->second;
}

// Counts the family's markers as the column's own.
TieGuard::Recent TieGuard::Call::FindColumn(const Cell& cell) const {
  if (quiet_) return {};
  Recent column = Find(ColumnKey(cell));
  column.marker = std::max(column.marker, Find(FamilyKey(cell)).marker);
  return column;
}

std::int64_t TieGuard::Call::Reach(std::int64_t timestamp, std::int64_t needed) {
  if (needed <= timestamp) return timestamp;
  if (!has_waited_ || needed > now_ + io::kMaxLeadMs) not_before_ = std::max(not_before_, needed);
  return needed;
}

std::int64_t TieGuard::Call::StampPut(const Cell& cell, const FamilyDescriptor& family,
                                      std::int64_t least) {
  last_assigned_ = std::max(last_assigned_, now_);
  const Recent recent = FindColumn(cell);
  std::int64_t timestamp = std::max({now_, least, recent.version});
  std::int64_t needed = recent.marker + 1;
  if (family.max_versions > 1) {
    // A counter that is kept at its full lead already reuses timestamps, and would never let us by.
    const bool may_replace =
        recent.from_counter && has_waited_ && recent.version >= now_ + io::kMaxLeadMs;
    if (!may_replace) needed = std::max(needed, recent.version + 1);
  }
  timestamp = Reach(timestamp, needed);
  // With one version, a put at `now` can be replaced or deleted at `now` with no help.
  if (family.max_versions == 1 && timestamp == now_) return timestamp;
  return ClaimVersion(cell, timestamp, /*from_counter=*/false);
}

std::int64_t TieGuard::Call::StampCounter(const Cell& cell, std::int64_t old_timestamp) {
  last_assigned_ = std::max(last_assigned_, now_);
  const Recent recent = FindColumn(cell);
  const bool at_full_lead =
      (!frozen_ && old_timestamp == now_ + io::kMaxLeadMs) || old_timestamp == kLatestTimestamp - 1;
  const std::int64_t timestamp =
      std::max({now_, recent.version, old_timestamp + (at_full_lead ? 0 : 1)});
  return ClaimVersion(cell, Reach(timestamp, recent.marker + 1), /*from_counter=*/true);
}

bool TieGuard::Call::ForcesLead(std::int64_t old_timestamp) const {
  return !frozen_ && old_timestamp >= now_ && old_timestamp <= now_ + io::kMaxLeadMs;
}

std::int64_t TieGuard::Call::ClaimVersion(const Cell& cell, std::int64_t timestamp,
                                          bool from_counter) {
  // Further ahead than that, it follows a timestamp that the caller chose.
  if (frozen_ || timestamp > now_ + io::kMaxLeadMs) return timestamp;
  last_assigned_ = std::max(last_assigned_, timestamp);
  claims_.push_back({ColumnKey(cell), {.version = timestamp, .from_counter = from_counter}});
  if (timestamp > now_) claims_.push_back({FamilyKey(cell), {.version = timestamp}});
  return timestamp;
}

std::int64_t TieGuard::Call::StampMarker(const Cell& cell) {
  Cell marker = cell;
  marker.timestamp = now_;
  if (cell.type == CellType::kDeleteFamily) {
    marker.timestamp = std::max(now_, Find(FamilyKey(cell)).version);
  } else if (cell.type == CellType::kDeleteColumn) {
    marker.timestamp = std::max(now_, FindColumn(cell).version);
  }
  NoteMarker(marker);
  return marker.timestamp;
}

void TieGuard::Call::NoteMarker(const Cell& cell) {
  if (cell.timestamp < now_ || cell.timestamp > now_ + io::kMaxLeadMs) return;
  last_assigned_ = std::max(last_assigned_, cell.timestamp);
  if (frozen_) return;
  claims_.push_back(
      {CoversFamily(cell) ? FamilyKey(cell) : ColumnKey(cell), {.marker = cell.timestamp}});
}

void TieGuard::Call::Commit() {
  if (claims_.empty()) return;
  if (!guard_.table_) guard_.table_ = std::make_unique<Table>();
  Table& table = *guard_.table_;
  if (table.entries.size() >= table.sweep_size) table.ForgetBefore(now_);
  for (const Claim& claim : claims_) {
    Recent& recent = table.entries[claim.key];
    recent.marker = std::max(recent.marker, claim.recent.marker);
    if (claim.recent.version >= recent.version) {
      recent.version = claim.recent.version;
      recent.from_counter = claim.recent.from_counter;
    }
    guard_.newest_ = std::max({guard_.newest_, recent.marker, recent.version});
  }
}

}  // namespace hblite::region
