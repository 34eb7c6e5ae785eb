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
#include "region/database.h"
#include "region/edit_builder.h"
#include "region/log_entry.h"

namespace hblite::region {

// Steps 2 and 3.
void CommitEdit(Database& database, const std::shared_ptr<Region>& region, const Edit& edit,
                Durability durability, std::int64_t last_assigned);

class Writer {
 public:
  // `for_each` goes through all the mutations that may be applied, as for a DiskBudget::Ticket.
  Writer(Database& database, std::string_view table, const auto& for_each)
      : database_(database),
        ticket_(database.disk_budget, for_each),
        held_(database.catalog.Hold(table)) {}

  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  // If a call fails midway, the parts that were applied become visible now and not by surprise.
  ~Writer();

  [[nodiscard]] const OpenTable& table() const { return *held_.table; }

  // One atomic write of mutations in the region of that index, which the caller has checked unless
  // there are conditions. `results` gets the new cells of Increments and Appends. Returns false,
  // writing nothing, if a condition fails.
  bool Apply(std::size_t region_index, std::span<const Mutation* const> mutations,
             const Checks& checks, Row& results);

  // Shows what was applied, too. What it shows must not be reported before Finish either.
  Snapshot TakeSnapshot(std::size_t region_index, bool uncommitted);

  // What was applied must not be reported as written before this returns.
  void Finish();

 private:
  struct Waiting {
    Region* region;
    Pending pending;
  };

  Database& database_;
  const DiskBudget::Ticket ticket_;
  const HeldTable held_;
  std::vector<Waiting> waiting_;
};

}  // namespace hblite::region
