// region/writer.h: the write path, for one call on one table.
//
// Apply, under the region's write lock:
//   1. test the conditions, and build and stamp the cells
//   2. append them to the log's buffer, which gives them a sequence number
//   3. add them to the memstores, where no reader sees them yet
// Finish, under no lock, once for all that was applied:
//   4. wait for the log, as far as the durability asks; other writers share that sync
//   5. move the regions' read points
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "hblite/mutation.h"
#include "region/edit_builder.h"
#include "region/log_entry.h"
#include "region/region_server.h"

namespace hblite::region {

// Steps 2 and 3.
void CommitEdit(RegionServer& server, const std::shared_ptr<Region>& region, const Edit& edit,
                Durability durability, std::int64_t last_assigned);

class WriteObserver {
 public:
  virtual ~WriteObserver() = default;

  // Under the region's write lock, once `edit`, made of `mutations` at `now`, is in the memstores.
  virtual void Written(Region& region, std::span<const Mutation* const> mutations, const Edit& edit,
                       std::int64_t now) const = 0;
};

class Writer {
 public:
  Writer(RegionServer& server, std::string_view table)
      : server_(server), held_(server.catalog.Hold(table)) {}

  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  // If a call fails midway, the parts that were applied become visible now and not by surprise.
  ~Writer();

  [[nodiscard]] const OpenTable& table() const { return *held_.table; }

  // One atomic write of mutations in the region of that index, which the caller has checked unless
  // there are conditions. `results` gets the new cells of Increments and Appends. Returns false,
  // writing nothing, if a condition fails.
  bool Apply(std::size_t region_index, std::span<const Mutation* const> mutations,
             const Checks& checks, Row& results, const WriteObserver* observer);

  // Shows what was applied, too. What it shows must not be reported before Finish either.
  Snapshot TakeSnapshot(std::size_t region_index, bool uncommitted);

  // What was applied must not be reported as written before this returns.
  void Finish();

 private:
  struct Waiting {
    Region* region;
    Pending pending;
  };

  RegionServer& server_;
  const HeldTable held_;
  std::vector<Waiting> waiting_;
};

// About what the log, a memstore or a file needs for it.
std::size_t BytesOf(const Mutation& mutation);

}  // namespace hblite::region
