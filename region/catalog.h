// region/catalog.h: the tables of a store by name, and their regions by key and by id.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "region/region.h"
#include "region/table_schema.h"

namespace hblite::region {

// A table between two changes of its schema, state or regions. A change makes a new one.
class OpenTable {
 public:
  OpenTable(std::shared_ptr<const TableSchema> schema, std::vector<std::shared_ptr<Region>> regions,
            bool enabled);

  // The index of the region that holds `row`.
  [[nodiscard]] std::size_t IndexOf(std::string_view row) const;

  // The index of the region that holds the keys just below `row`, or the last if that is empty.
  [[nodiscard]] std::size_t IndexBefore(std::string_view row) const;

  // Throws kNotServingRegion.
  [[nodiscard]] std::size_t IndexOfId(std::uint64_t region_id) const;

  // Whether the catalog has moved on from it.
  [[nodiscard]] bool superseded() const { return superseded_; }

  const std::shared_ptr<const TableSchema> schema;
  const std::vector<std::shared_ptr<Region>> regions;  // In key order.
  const bool enabled;

  // The counts of the regions that it once had, so that a table's totals never fall.
  std::uint64_t former_reads = 0;
  std::uint64_t former_writes = 0;

 private:
  friend class Catalog;
  friend class TableFreeze;

  std::map<std::uint64_t, std::size_t> index_by_id_;
  std::shared_mutex gate_;  // Writers share it; a change holds it alone.
  std::mutex turnstile_;    // Keeps new writers from starving a change that waits for the gate.
  std::atomic<bool> changing_ = false;
  std::atomic<bool> superseded_ = false;
};

// An enabled table that cannot change while this lives.
struct HeldTable {
  std::shared_ptr<OpenTable> table;
  std::shared_lock<std::shared_mutex> gate;
};

// A table as it was, disabled and with no memstores. Its regions keep their files alive.
struct TableSnapshot {
  [[nodiscard]] manifest::SnapshotRecord ToRecord() const;

  SnapshotDescription description;
  std::shared_ptr<const OpenTable> table;
};

// Keeps writers out of a table while it is changed, and compactions out of the regions that are
// `leaving`. Readers carry on.
class TableFreeze {
 public:
  TableFreeze(std::shared_ptr<OpenTable> table, std::span<const std::shared_ptr<Region>> leaving);
  TableFreeze(const TableFreeze&) = delete;
  TableFreeze& operator=(const TableFreeze&) = delete;
  ~TableFreeze();

 private:
  const std::shared_ptr<OpenTable> table_;
};

// Thread-safe. Once closed, every look-up throws kClosed.
class Catalog {
 public:
  // Null if there is no such table. Throws kIllegalArgument if there could not be.
  [[nodiscard]] std::shared_ptr<OpenTable> Find(std::string_view name) const;

  // These throw kTableNotFound, and the last two kTableNotEnabled.
  [[nodiscard]] std::shared_ptr<OpenTable> Get(std::string_view name) const;
  [[nodiscard]] std::shared_ptr<OpenTable> GetEnabled(std::string_view name) const;
  [[nodiscard]] HeldTable Hold(std::string_view name) const;

  // Sorted by name.
  [[nodiscard]] std::vector<std::shared_ptr<OpenTable>> tables() const;
  [[nodiscard]] std::shared_ptr<Region> FindRegion(std::uint64_t id) const;

  // Of all tables. For background work, so it is empty once closed, and does not throw.
  [[nodiscard]] std::vector<std::shared_ptr<Region>> regions() const;

  // Counts the calls of Replace.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  // Either may be null.
  void Replace(const std::shared_ptr<OpenTable>& old, const std::shared_ptr<OpenTable>& next);

  // Returns the tables that it had.
  std::vector<std::shared_ptr<OpenTable>> Close();

  void ThrowIfClosed() const;
  [[nodiscard]] bool closed() const { return closed_; }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string_view, std::shared_ptr<OpenTable>>
      tables_;  // Keys point into them.
  std::map<std::uint64_t, std::shared_ptr<Region>> regions_;
  std::atomic<std::uint64_t> version_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace hblite::region
