// region/region.h: a range of a table's rows, with one store for each family.
//
// Readers take a snapshot: the stores as they stand, and a read point. They see the writes numbered
// up to that point, and need no lock from then on. A write adds its cells to every family first and
// moves the read point after, which is what makes a row atomic.
//
// Locks, in the order taken: long compaction, short compaction, flush, the manifest's, write, and
// the private one on the stores.
#pragma once

#include <any>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "hblite/metrics.h"
#include "manifest/records.h"
#include "region/table_schema.h"
#include "region/tie_guard.h"
#include "storage/store.h"

namespace hblite::region {

using Stores = std::vector<storage::Store>;

std::uint64_t BytesOf(std::span<const storage::FilePart> files);

// Whether a split left any of them only in part.
bool HasShares(std::span<const storage::FilePart> files);

// The oldest files of one store, which a compaction has taken or passed over.
struct Claim {
  std::size_t store = 0;
  std::size_t files = 0;
};

struct Snapshot {
  std::shared_ptr<const Stores> stores;
  std::uint64_t read_point = 0;
};

// What must have happened in the log before the region's writes so far may be seen.
struct Pending {
  std::uint64_t sequence = 0;
  std::uint64_t write_through = 0;
  std::uint64_t sync_through = 0;
};

class Region {
 public:
  // `stores` has files only.
  Region(std::shared_ptr<const TableSchema> schema, RegionInfo info, Stores stores);

  [[nodiscard]] const TableSchema& schema() const { return *schema_; }
  [[nodiscard]] const std::shared_ptr<const TableSchema>& shared_schema() const { return schema_; }
  [[nodiscard]] const RegionInfo& info() const { return info_; }

  // `uncommitted` also shows whole writes that still wait for the log.
  [[nodiscard]] Snapshot TakeSnapshot(bool uncommitted = false) const;
  [[nodiscard]] std::shared_ptr<const Stores> stores() const;

  void ForEachFile(const auto& visit) const {
    const std::shared_ptr<const Stores> all = stores();
    for (const storage::Store& store : *all) {
      for (const storage::FilePart& part : store.files) visit(part.file);
    }
  }

  // Replaces the stores by a changed copy. Snapshots keep the old ones.
  void ChangeStores(const std::function<void(Stores&)>& change);

  // These three need `write_mutex`. Insert takes cells of one row, and returns the memory added.
  void Expect(std::size_t store, std::string_view row) const {
    if (active_[store] != nullptr) active_[store]->Expect(row);
  }
  std::size_t Insert(std::size_t store, std::span<const Cell> cells, std::uint64_t sequence,
                     io::PagePool& pages);
  void FinishInserts(std::uint64_t sequence);

  // Lets readers see the writes up to `sequence`.
  void Publish(std::uint64_t sequence);

  // The size of the memstores that take writes.
  [[nodiscard]] std::size_t active_bytes() const { return active_bytes_; }

  // Since it opened: the snapshots taken, and the calls of Insert.
  [[nodiscard]] std::uint64_t reads() const { return reads_; }
  [[nodiscard]] std::uint64_t writes() const { return writes_; }

  // Whether a flush is running, or the last one failed.
  [[nodiscard]] bool has_frozen_memstores() const;

  // Needs `write_mutex`. Moves a store's memstore aside for a flush, and returns its size.
  std::size_t Freeze(std::size_t store);

  [[nodiscard]] manifest::RegionRecord ToRecord(const Stores& stores) const;
  [[nodiscard]] RegionMetrics metrics() const;

  // A long and a short compaction may run at once. compactor.h says how they keep apart.
  std::mutex long_compaction_mutex;
  std::mutex short_compaction_mutex;
  Claim long_claim;                      // Guarded by `short_compaction_mutex`.
  std::array<bool, 2> queued{};          // In each lane. Guarded by the compactor.
  std::atomic<bool> under_load = false;  // Writers, not a request, last set off work on it.
  std::atomic<int> later_requests = 0;
  std::atomic<int> compactions = 0;
  std::atomic<int> major_compactions = 0;

  std::mutex flush_mutex;
  std::atomic<bool> retired = false;  // It is disabled or being replaced: compactions give up.
  std::atomic<std::size_t> regions_in_table = 1;

  // Writers take turns, so a read-modify-write needs no lock on its row. This guards the rest.
  std::mutex write_mutex;
  Pending pending;
  TieGuard tie_guard;
  std::any observed;  // Whatever a WriteObserver remembers of it.
  bool has_unlogged_edits = false;
  bool is_dirty = false;  // The flusher knows that it has memstores.

 private:
  const std::shared_ptr<const TableSchema> schema_;
  const RegionInfo info_;
  std::vector<storage::Memstore*> active_;  // Guarded by `write_mutex`.
  std::atomic<std::size_t> active_bytes_ = 0;
  std::atomic<std::uint64_t> writes_ = 0;
  std::atomic<std::uint64_t> inserted_ = 0;
  std::atomic<std::uint64_t> read_point_ = 0;

  mutable std::mutex stores_mutex_;
  mutable std::atomic<std::uint64_t> reads_ = 0;
  std::shared_ptr<const Stores> stores_;
};

}  // namespace hblite::region
