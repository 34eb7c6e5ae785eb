// feed/expiries.h: finds the rows that change with no write.
//
// A TTL runs out and nothing is logged. So each read of the feed sweeps the stores for cells that
// have expired since its last position. But a flush or a compaction may have dropped such a cell by
// then, or may itself change what a row reads as (storage/visibility.h). So a rewrite first logs an
// expiry note for each such row: a slice of family 0, which recovery passes over.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "region/region.h"

namespace hblite::feed {

// The times after `after`, up to and including `through`.
struct Interval {
  std::int64_t after;
  std::int64_t through;

  [[nodiscard]] bool Contains(std::int64_t time) const { return time > after && time <= through; }
};

// Thread-safe. It remembers when each file next has an expiry, and leaves it unread until then.
class ExpirySweep {
 public:
  using Sink = std::function<void(std::string_view row)>;

  // In no order, and perhaps more than once.
  void ForEachRow(const region::TableSchema& schema, const region::Snapshot& snapshot,
                  Interval interval, const Sink& sink);

 private:
  void SweepFile(const storage::FilePart& part, const FamilyDescriptor& family, Interval interval,
                 const Sink& sink);

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Interval> quiet_;  // By a hash of the file, share and TTL.
};

// Gives the rows in which a rewrite drops a cell that expired in `interval`, with the last such
// time; and those that read otherwise at its end once `after` is installed, with kLatestTimestamp.
// Throws kNotServingRegion once `cancelled` is true.
void ForEachRowAltered(const region::TableSchema& schema, const region::Snapshot& before,
                       const region::Snapshot& after, Interval interval,
                       const std::atomic<bool>* cancelled,
                       const std::function<void(std::string_view row, std::int64_t time)>& sink);

}  // namespace hblite::feed
