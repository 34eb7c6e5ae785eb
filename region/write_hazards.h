// region/write_hazards.h: finds the puts that a delete hides, or would hide on a real cluster.
//
// Whether a marker hides a put is asked of storage::Visibility. The rest only finds the markers
// worth asking about, and for most writes there is none.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hblite/cell.h"

namespace hblite {
class Mutation;
}  // namespace hblite

namespace hblite::region {

class Region;
struct Edit;
struct Services;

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

// For one atomic write. Make it before the write waits for anything.
class WriteWatch {
 public:
  explicit WriteWatch(Services& services);

  // Under the region's write lock, once `edit`, made of `mutations` at `now`, is in the memstores.
  void Check(Region& region, std::span<const Mutation* const> mutations, const Edit& edit,
             std::int64_t now) const;

 private:
  Services& services_;
  std::optional<std::chrono::nanoseconds> arrived_;  // Empty if hazards are not being watched.
};

}  // namespace hblite::region
