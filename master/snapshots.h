// master/snapshots.h: tables as they once were.
//
// Store files never change, so a snapshot is only a list of them, in the manifest. It keeps them on
// disk when compaction has replaced them. A clone or a restored table starts from the same list.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "master/table_editor.h"
#include "region/alarm.h"

namespace hblite::master {

// Thread-safe: changes take turns with those of the schema. Admin documents each call.
class Snapshots {
 public:
  Snapshots(region::RegionServer& server, CatalogEditor& editor, TableEditor& table_editor);

  void Take(SnapshotDescription description);
  void Clone(std::string_view name, std::string_view table);
  void Restore(std::string_view name);
  void Delete(std::string_view name);

  // Unless its switch is off. Sets the alarm for the others.
  void DeleteExpired();

  // Puts those that the manifest now lists in the place of all.
  void Set(const std::vector<region::TableSnapshot>& recorded);

  // Sorted by name.
  [[nodiscard]] std::vector<region::TableSnapshot> all() const;

 private:
  [[nodiscard]] region::TableSnapshot Get(std::string_view name) const;
  [[nodiscard]] region::TableSnapshot GetUnexpired(std::string_view name) const;
  void CheckUnexpired(const SnapshotDescription& snapshot) const;
  [[nodiscard]] std::int64_t DeletedAt(const SnapshotDescription& snapshot) const;
  void Drop(const std::string& name);

  region::RegionServer& server_;
  region::Services& services_;
  CatalogEditor& editor_;
  TableEditor& table_editor_;
  region::Alarm alarm_;
  mutable std::mutex mutex_;  // So that a look-up need not wait for a change.
  std::map<std::string, region::TableSnapshot, std::less<>> snapshots_;
};

}  // namespace hblite::master
