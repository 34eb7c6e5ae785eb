// storage/time_span.h: the timestamps that a memstore or file bears on, so that reads can skip it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hblite/cell.h"

namespace hblite::storage {

// The last millisecond of a cell's own TTL.
inline std::int64_t EndOfTtl(const Cell& cell) {
  return cell.timestamp + std::min(cell.ttl_ms, kLatestTimestamp - cell.timestamp);
}

// Both ends are included. Starts empty.
struct TimeSpan {
  std::int64_t min = kLatestTimestamp;
  std::int64_t max = -1;

  void Include(const Cell& cell) {
    const bool hides_older = cell.type >= CellType::kDeleteColumn;
    min = hides_older ? 0 : std::min(min, cell.timestamp);
    max = std::max(max, cell.timestamp);
  }

  [[nodiscard]] bool Overlaps(TimeRange range) const { return min < range.max && max >= range.min; }
};

}  // namespace hblite::storage
