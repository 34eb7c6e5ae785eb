#include "storage/expiry.h"

#include <algorithm>

namespace hblite::storage {
namespace {

// A cell is still alive at the very end of its TTL.
std::int64_t After(std::int64_t time, std::int64_t ttl_ms = 0) {
  return time >= kLatestTimestamp - ttl_ms ? kLatestTimestamp : time + ttl_ms + 1;
}

std::int64_t OutlivedAt(std::int64_t timestamp, const FamilyDescriptor& family) {
  if (family.ttl_seconds == kForever || family.ttl_seconds < 0) return kLatestTimestamp;
  return After(timestamp, std::int64_t{family.ttl_seconds} * 1000);
}

}  // namespace

std::int64_t ExpiredAt(const Cell& cell, const FamilyDescriptor& family) {
  const std::int64_t own = After(EndOfTtl(cell));
  return family.min_versions > 0 || cell.is_marker()
             ? own
             : std::min(own, OutlivedAt(cell.timestamp, family));
}

std::int64_t WhollyExpiredAt(const FileInfo& file, const FamilyDescriptor& family) {
  const std::int64_t by_cells = After(file.last_expiry);
  if (family.min_versions > 0) return by_cells;
  return std::min(by_cells, OutlivedAt(file.time_span.max, family));
}

double ExpiredShare(const FileInfo& file, const FamilyDescriptor& family, std::int64_t now) {
  const auto share = [now](std::int64_t first, std::int64_t last) {
    if (now < first || now >= last) return now < first ? 0.0 : 1.0;
    if (last == kLatestTimestamp) return 0.5;  // Some cells never expire; we cannot tell how many.
    const auto start = static_cast<double>(first);  // A negative TTL can put it anywhere.
    return (static_cast<double>(now) - start) / std::max(1.0, static_cast<double>(last) - start);
  };
  return std::max(
      share(After(file.first_expiry), After(file.last_expiry)),
      share(OutlivedAt(file.earliest_put, family), OutlivedAt(file.time_span.max, family)));
}

std::int64_t ShrinkableAt(std::span<const FilePart> files, const FamilyDescriptor& family) {
  if (files.size() != 1) return files.empty() ? kLatestTimestamp : 0;
  const FileInfo& file = files.front().file->info();
  if (!file.is_major && (!file.only_puts || family.new_version_behavior)) return 0;
  const std::int64_t by_cells = After(file.first_expiry);
  // What had expired when the file was written is there because MIN_VERSIONS keeps it.
  if (family.min_versions > 0 && OutlivedAt(file.time_span.max, family) <= file.created_at) {
    return by_cells;
  }
  return std::min(by_cells, OutlivedAt(file.earliest_put, family));
}

}  // namespace hblite::storage
