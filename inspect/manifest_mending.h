// inspect/manifest_mending.h: makes what a manifest says consistent, and tells what it had to do.
//
// For verify that is the list of faults, and for salvage the new manifest. Each table ends up with
// a name of its own, and with regions that cover all keys once and hold only their own rows.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "region/manifest_records.h"

namespace hblite::inspect {

inline constexpr std::string_view kSalvagedNamespace = "salvaged";

// A manifest as one checkpoint, being changed.
class Mending {
 public:
  // No number up to `last_file` is given out again.
  Mending(region::ManifestEdit& all, std::uint64_t last_file);

  // May be called again after further changes.
  void Mend();

  // An empty table in kSalvagedNamespace, whose one region is then the last in the manifest. Its
  // families keep every version.
  region::TableRecord& AddTable(std::string_view name, std::uint64_t id,
                                const std::vector<std::uint64_t>& family_ids);

  // Makes sure that there is a place for the log's cells with these ids.
  void AddFamilyIfUnknown(std::uint64_t table_id, std::uint64_t family_id);

  std::uint64_t NewNumber() { return ++all_.high_water.number; }

  // Calls `visit(table, regions, snapshot name or "")` for each table and snapshot.
  void ForEachTable(const auto& visit) {
    std::map<std::uint64_t, std::vector<region::RegionRecord*>> by_table;
    for (region::RegionRecord& region : all_.regions) by_table[region.table_id].push_back(&region);
    for (region::TableRecord& table : all_.tables) visit(table, by_table[table.id], "");
    for (region::SnapshotRecord& snapshot : all_.snapshots) {
      std::vector<region::RegionRecord*> regions;
      regions.reserve(snapshot.regions.size());
      for (region::RegionRecord& region : snapshot.regions) regions.push_back(&region);
      visit(snapshot.table, regions, snapshot.description.name);
    }
  }

  void ForEachFile(const auto& visit) {
    ForEachTable([&](const auto& /*table*/, const auto& regions, std::string_view /*snapshot*/) {
      for (const region::RegionRecord* region : regions) {
        for (const region::StoreRecord& store : region->stores) {
          for (const region::FileRecord& file : store.files) visit(file);
        }
      }
    });
  }

  std::vector<std::string> faults;
  std::vector<std::string> new_tables;

 private:
  void RaiseHighWater();
  void MendNames();
  std::string FreeName(std::string_view wanted);
  void Rename(region::TableRecord& table, std::string_view name);
  std::vector<region::RegionRecord> Tile(const region::TableRecord& table,
                                         std::vector<region::RegionRecord> regions);
  void CutFiles(region::RegionRecord& region, const std::string& table);

  region::ManifestEdit& all_;
  std::set<std::string> names_;
};

}  // namespace hblite::inspect
