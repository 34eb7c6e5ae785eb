// hblite/table.h: reads and writes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hblite/mutation.h"
#include "hblite/query.h"
#include "hblite/row.h"
#include "hblite/scanner.h"

namespace hblite {

namespace api {
class Backend;
}  // namespace api

// A write to one row is atomic across families, and is visible once it is as durable as it asked.
class Table {
 public:
  [[nodiscard]] const std::string& name() const { return name_; }

  // Empty if nothing matches.
  [[nodiscard]] Row Get(const hblite::Get& get) const;
  [[nodiscard]] bool Exists(const hblite::Get& get) const;

  [[nodiscard]] Scanner Scan(const hblite::Scan& scan = {}) const;

  // The part of `scan` that lies in one region. A nonzero `read_point`, from an earlier scanner, is
  // used again unless a flush has passed it. Throws kNotServingRegion if the region is gone.
  // Embedded only.
  [[nodiscard]] RegionScanner ScanRegion(std::uint64_t region_id, const hblite::Scan& scan,
                                         std::uint64_t read_point = 0) const;

  void Put(const hblite::Put& put) const { Mutate(put); }
  void Delete(const hblite::Delete& deletion) const { Mutate(deletion); }

  // Many rows for one sync. If any is invalid, none is written; on a cluster, the others may be.
  void Put(std::span<const hblite::Put> puts) const;
  void Delete(std::span<const hblite::Delete> deletions) const;

  // These return the new cells.
  Row Increment(const hblite::Increment& increment) const { return Mutate(increment); }
  Row Append(const hblite::Append& append) const { return Mutate(append); }
  Row Mutate(const Mutation& mutation) const;
  Row MutateRow(const RowMutations& group) const;

  // Throws rather than setting Outcome::error.
  Outcome CheckAndMutate(const hblite::CheckAndMutate& request) const;

  // Atomic over several rows, if all conditions hold: HBase's MultiRowMutation. Throws kWrongRegion
  // unless the rows share a region. Returns whether it applied.
  bool MutateRows(std::span<const Mutation> mutations,
                  std::span<const Condition> conditions = {}) const;

  // One outcome for each action; they fail separately. As in HBase, Puts and Deletes queue for each
  // region until an action there that both reads and writes, or the end, so a Get misses the Put
  // before it.
  [[nodiscard]] std::vector<Outcome> Batch(std::span<const Action> actions) const;

 private:
  friend class BufferedMutator;
  friend class Connection;
  Table(std::shared_ptr<api::Backend> backend, std::string name);

  std::shared_ptr<api::Backend> backend_;
  std::string name_;
};

}  // namespace hblite
