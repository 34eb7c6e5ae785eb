#include "hazards/hazard_log.h"

#include <fmt/core.h>

#include "hblite/bytes.h"

namespace hblite::hazards {
namespace {

constexpr std::size_t kMaxNameBytes = 256;

std::string Printable(std::string_view name) {
  return Bytes::ToStringBinary(name.substr(0, kMaxNameBytes));
}

}  // namespace

std::string ColumnName(const Cell& cell) {
  return fmt::format("{}/{}:{}", Printable(cell.row), Printable(cell.family),
                     Printable(cell.qualifier));
}

void HazardLog::Report(Hazard::Kind kind, std::string_view table, const Cell& cell,
                       const std::function<std::string()>& describe) {
  Key key(kind, table, cell.family);
  std::unique_lock lock(mutex_);
  if (const auto known = indexes_.find(key); known != indexes_.end()) {
    ++hazards_[known->second].count;
    return;
  }
  if (hazards_.size() == kMaxHazards) return;
  const std::string message = describe();
  indexes_.emplace(std::move(key), hazards_.size());
  hazards_.push_back({.kind = kind,
                      .table = std::string(table),
                      .family = std::string(cell.family),
                      .count = 1,
                      .row = std::string(cell.row.substr(0, kMaxNameBytes)),
                      .qualifier = std::string(cell.qualifier.substr(0, kMaxNameBytes)),
                      .timestamp = cell.timestamp,
                      .message = message});
  lock.unlock();
  warn_(fmt::format("Hazard in table {}: {}", table, message));
}

void HazardLog::ReportSeconds(std::string_view table, const Cell& cell, std::string_view what) {
  Report(Hazard::Kind::kSecondsTimestamp, table, cell, [&] {
    return fmt::format(
        "{}, {}, looks like seconds. HBase counts milliseconds, so to a TTL and to other "
        "timestamps it is a time in early 1970",
        what, cell.timestamp);
  });
}

std::vector<Hazard> HazardLog::hazards() const {
  const std::lock_guard lock(mutex_);
  return hazards_;
}

void HazardLog::Clear() {
  const std::lock_guard lock(mutex_);
  hazards_.clear();
  indexes_.clear();
}

}  // namespace hblite::hazards
