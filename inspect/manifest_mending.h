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

#include "manifest/records.h"

namespace hblite::inspect {

inline constexpr std::string_view kSalvagedNamespace = "salvaged";

// A manifest as one checkpoint, being changed.
class Mending {
 public:
  // No number up to `last_file` is given out again.
  Mending(manifest::Edit& all, std::uint64_t last_file);

  // May be called again after further changes.
  void Mend();

  // An empty table in kSalvagedNamespace, whose one region is then the last in the manifest. Its
  // families keep every version.
  manifest::TableRecord& AddTable(std::string_view name, std::uint64_t id,
                                  const std::vector<std::uint64_t>& family_ids);

  // Makes sure that there is a place for the log's cells with these ids.
  void AddFamilyIfUnknown(std::uint64_t table_id, std::uint64_t family_id);

  std::uint64_t NewNumber() { return ++all_.high_water.number; }

  // Calls `visit(table, regions, snapshot name or "")` for each table and snapshot.
  void ForEachTable(const auto& visit) {
    std::map<std::uint64_t, std::vector<manifest::RegionRecord*>> by_table;
    for (manifest::RegionRecord& region : all_.regions)
      by_table[region.table_id].push_back(&region);
    for (manifest::TableRecord& table : all_.tables) visit(table, by_table[table.id], "");
    for (manifest::SnapshotRecord& snapshot : all_.snapshots) {
      std::vector<manifest::RegionRecord*> regions;
      regions.reserve(snapshot.regions.size());
      for (manifest::RegionRecord& region : snapshot.regions) regions.push_back(&region);
      visit(snapshot.table, regions, snapshot.description.name);
    }
  }

  void ForEachFile(const auto& visit) {
    ForEachTable([&](const auto& /*table*/, const auto& regions, std::string_view /*snapshot*/) {
      for (const manifest::RegionRecord* region : regions) {
        for (const manifest::StoreRecord& store : region->stores) {
          for (const manifest::FileRecord& file : store.files) visit(file);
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
  void Rename(manifest::TableRecord& table, std::string_view name);
  std::vector<manifest::RegionRecord> Tile(const manifest::TableRecord& table,
                                           std::vector<manifest::RegionRecord> regions);
  void CutFiles(manifest::RegionRecord& region, const std::string& table);

  manifest::Edit& all_;
  std::set<std::string> names_;
};

}  // namespace hblite::inspect
