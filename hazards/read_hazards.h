// hazards/read_hazards.h: finds the reads whose answer depends on when the next flush comes.
//
// A flush sees only the memstores, and knows nothing of a read's time range, so it can drop a cell
// that a read has just returned. To find out, the row's memstores are scanned as a flush would scan
// them. Most cells cannot be affected, and are passed over on their timestamp alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hazards/hazard_log.h"
#include "hblite/query.h"
#include "hblite/row.h"
#include "region/region.h"

namespace hblite::hazards {

// For one read of one region.
class ReadWatch {
 public:
  ReadWatch() = default;

  // `schema` must outlive it.
  ReadWatch(HazardLog& log, const region::TableSchema& schema, const region::Snapshot& snapshot,
            const Query& query, std::int64_t now);

  // For each result.
  void Check(const Row& row) const {
    for (const Suspect& store : suspects_) CheckStore(store, row);
  }

 private:
  // The memstores of a family, and which of the cells returned from them need checking.
  struct Suspect {
    storage::Store memstores;
    storage::VisibilityRules flush;
    std::uint64_t first_sequence;
    std::int64_t below_timestamp;
  };

  void CheckStore(const Suspect& store, const Row& row) const;

  HazardLog* log_ = nullptr;
  std::string_view table_;
  std::uint64_t read_point_ = 0;
  std::vector<Suspect> suspects_;
};

// ReadOneRow, for a caller's own Get.
Row WatchedGet(HazardLog& log, const region::TableSchema& schema, region::Snapshot snapshot,
               const Get& get, std::int64_t now);

}  // namespace hblite::hazards
