#include "inspect/manifest_mending.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "hblite/error.h"
#include "hblite/query.h"
#include "inspect/row_range.h"
#include "inspect/words.h"

namespace hblite::inspect {
namespace {

using manifest::RegionRecord;
using manifest::TableRecord;

FamilyDescriptor KeepingAll(std::string name) {
  return {.name = std::move(name), .max_versions = kAllVersions};
}

bool IsValid(const auto& check) try {
  check();
  return true;
} catch (const Error&) {
  return false;
}

bool HasValidName(const TableDescriptor& table) {
  std::string name;
  return IsValid([&] { name = TableName::Parse(table.name).ToString(); }) && name == table.name;
}

bool HasValidFamilies(const TableDescriptor& table) {
  const std::vector<FamilyDescriptor>& families = table.families;
  return !families.empty() &&
         std::ranges::adjacent_find(families, std::greater_equal(), &FamilyDescriptor::name) ==
             families.end() &&
         IsValid([&] {
           for (const FamilyDescriptor& family : families) CheckFamilyName(family.name);
         });
}

// "f" if it is alone, and otherwise in the order of the stores.
void NumberFamilies(TableRecord& table) {
  const std::size_t count = table.family_ids.size();
  table.descriptor.families.clear();
  for (std::size_t i = 0; i < count; ++i) {
    table.descriptor.families.push_back(
        KeepingAll(count == 1 ? "f" : fmt::format("f{:0{}}", i, std::to_string(count - 1).size())));
  }
}

// The parts of `wanted` that none of the regions covers. They are keyed by their start.
std::vector<RowRange> Uncovered(const std::map<std::string, RegionRecord>& placed,
                                const RowRange& wanted) {
  std::vector<RowRange> parts;
  std::string from = wanted.start;
  auto next = placed.upper_bound(from);
  if (next != placed.begin()) --next;
  for (; next != placed.end() && !RowRange{from, wanted.end}.empty(); ++next) {
    const RegionRecord& region = next->second;
    if (region.start_key > from) parts.push_back(wanted.Within({from, region.start_key}));
    if (region.end_key.empty()) return parts;
    from = std::max(from, region.end_key);
  }
  if (RowRange rest{from, wanted.end}; !rest.empty()) parts.push_back(std::move(rest));
  return parts;
}

}  // namespace

Mending::Mending(manifest::Edit& all, std::uint64_t last_file) : all_(all) {
  RaiseHighWater();
  all_.high_water.number = std::max(all_.high_water.number, last_file);
}

void Mending::RaiseHighWater() {
  manifest::HighWater& high = all_.high_water;
  const manifest::HighWater before = high;
  const auto raise = [](std::uint64_t& mark, std::uint64_t value) { mark = std::max(mark, value); };
  const auto cover = [&](const RegionRecord& region) {
    raise(high.region_id, region.id);
    raise(high.number, region.table_id);
    for (const manifest::StoreRecord& store : region.stores) {
      raise(high.sequence, store.flushed_sequence);
      for (const manifest::FileRecord& file : store.files) {
        raise(high.number, file.info.number);
        raise(high.sequence, file.info.max_sequence);
      }
    }
  };
  std::ranges::for_each(all_.regions, cover);
  for (const auto& snapshot : all_.snapshots) std::ranges::for_each(snapshot.regions, cover);
  for (const std::uint64_t log : all_.logs) raise(high.number, log);
  ForEachTable([&](const TableRecord& table, const auto& /*regions*/, std::string_view /*name*/) {
    raise(high.number, table.id);
    for (const std::uint64_t id : table.family_ids) raise(high.number, id);
  });
  if (high.number != before.number || high.region_id != before.region_id ||
      high.sequence != before.sequence) {
    faults.emplace_back("it uses numbers that it has not given out");
  }
}

void Mending::Mend() {
  RaiseHighWater();
  std::map<std::uint64_t, std::vector<RegionRecord>> by_table;
  for (RegionRecord& region : std::exchange(all_.regions, {})) {
    by_table[region.table_id].push_back(std::move(region));
  }
  std::set<std::uint64_t> known;
  for (const TableRecord& table : all_.tables) known.insert(table.id);
  for (const auto& [id, regions] : by_table) {
    if (known.contains(id)) continue;
    faults.push_back(fmt::format("it has regions of table {}, but not the table", id));
    TableRecord& table = all_.tables.emplace_back(TableRecord{.id = id});
    table.family_ids.resize(regions.back().stores.size());
    std::ranges::generate(table.family_ids, [&] { return NewNumber(); });
  }
  MendNames();
  for (const TableRecord& table : all_.tables) {
    std::ranges::move(Tile(table, std::move(by_table[table.id])), std::back_inserter(all_.regions));
  }
  for (manifest::SnapshotRecord& snapshot : all_.snapshots) {
    snapshot.regions = Tile(snapshot.table, std::move(snapshot.regions));
  }
}

// Of two tables with one name the later keeps it, as the earlier must have been dropped.
void Mending::MendNames() {
  names_.clear();
  std::ranges::sort(all_.tables, std::greater(), &TableRecord::id);
  std::vector<TableRecord*> nameless;
  for (TableRecord& table : all_.tables) {
    const std::string& name = table.descriptor.name;
    if (HasValidName(table.descriptor) && names_.insert(name).second) continue;
    if (!name.empty()) faults.push_back("a table cannot have the name " + Quoted(name));
    nameless.push_back(&table);
  }
  for (TableRecord* table : nameless) Rename(*table, fmt::format("table_{}", table->id));
  std::erase_if(all_.snapshots, [&](const manifest::SnapshotRecord& snapshot) {
    const std::string& name = snapshot.description.name;
    if (IsValid([&] { CheckSnapshotName(name); }) && HasValidName(snapshot.table.descriptor)) {
      return false;
    }
    faults.push_back(fmt::format("snapshot {} has a bad name", Quoted(name)));
    return true;
  });
  ForEachTable([&](TableRecord& table, const auto& /*regions*/, std::string_view /*snapshot*/) {
    if (HasValidFamilies(table.descriptor)) return;
    faults.push_back(fmt::format("table {} has no valid families", Quoted(table.descriptor.name)));
    if (table.family_ids.empty()) table.family_ids = {NewNumber()};
    NumberFamilies(table);
  });

  std::set<std::string> missing = {"default", "hbase"};
  for (const std::string& name : names_) missing.insert(TableName::Parse(name).name_space);
  for (const NamespaceDescriptor& name_space : all_.namespaces) missing.erase(name_space.name);
  for (const std::string& name : missing) {
    faults.push_back(fmt::format("namespace {} is missing", Quoted(name)));
    all_.namespaces.push_back({name});
  }
}

// A store may be salvaged more than once.
std::string Mending::FreeName(std::string_view wanted) {
  std::string name = fmt::format("{}:{}", kSalvagedNamespace, wanted);
  while (!names_.insert(name).second) name += '_';
  return name;
}

void Mending::Rename(TableRecord& table, std::string_view name) {
  table.descriptor.name = FreeName(name);
  new_tables.push_back(table.descriptor.name);
}

// Where regions overlap the later one counts, as the earlier must have been split or merged.
std::vector<RegionRecord> Mending::Tile(const TableRecord& table,
                                        std::vector<RegionRecord> regions) {
  const std::string name = Quoted(table.descriptor.name);
  std::ranges::sort(regions, std::greater(), &RegionRecord::id);
  std::map<std::string, RegionRecord> placed;
  for (RegionRecord& region : regions) {
    const RowRange rows{region.start_key, region.end_key};
    if (region.stores.size() != table.family_ids.size()) {
      faults.push_back(fmt::format("a region of table {} does not match its families", name));
      continue;
    }
    const std::vector<RowRange> parts = Uncovered(placed, rows);
    if (parts != std::vector{rows}) {
      faults.push_back(
          fmt::format("regions of table {} overlap in {}", name, RowsText(rows.start, rows.end)));
    }
    for (const RowRange& part : parts) {
      RegionRecord& copy = placed[part.start] = region;
      if (part != rows) copy.id = ++all_.high_water.region_id;
      copy.start_key = part.start;
      copy.end_key = part.end;
      CutFiles(copy, name);
    }
  }
  for (const RowRange& hole : Uncovered(placed, {})) {
    faults.push_back(
        fmt::format("table {} has no region for {}", name, RowsText(hole.start, hole.end)));
    placed[hole.start] = {++all_.high_water.region_id, table.id, hole.start, hole.end,
                          std::vector<manifest::StoreRecord>(table.family_ids.size())};
  }
  regions.clear();
  for (auto& [start, region] : placed) regions.push_back(std::move(region));
  return regions;
}

void Mending::CutFiles(RegionRecord& region, const std::string& table) {
  const RowRange own{region.start_key, region.end_key};
  for (manifest::StoreRecord& store : region.stores) {
    for (auto& [info, share] : store.files) {
      const RowRange rows = RowRange::Of(info).Within(RowRange::Of(share));
      if (rows.empty() || rows.Within(own) == rows) continue;
      faults.push_back(
          fmt::format("file {} has rows outside its region of table {}", info.number, table));

      const RowRange kept = RowRange::Of(share).Within(own);
      share = {kept.start, kept.end, share.bytes};
    }
  }
}

TableRecord& Mending::AddTable(std::string_view name, std::uint64_t id,
                               const std::vector<std::uint64_t>& family_ids) {
  TableRecord& table = all_.tables.emplace_back(TableRecord{.id = id, .family_ids = family_ids});
  Rename(table, name);
  NumberFamilies(table);
  all_.regions.push_back({++all_.high_water.region_id, id, "", "",
                          std::vector<manifest::StoreRecord>(family_ids.size())});
  return table;
}

void Mending::AddFamilyIfUnknown(std::uint64_t table_id, std::uint64_t family_id) {
  const auto table = std::ranges::find(all_.tables, table_id, &TableRecord::id);
  if (table == all_.tables.end()) {
    AddTable(fmt::format("table_{}", table_id), table_id, {family_id});
    return;
  }
  std::vector<std::uint64_t>& ids = table->family_ids;
  if (std::ranges::find(ids, family_id) != ids.end()) return;
  std::vector<FamilyDescriptor>& families = table->descriptor.families;
  const std::string name = fmt::format("salvaged_{}", family_id);
  const auto place =
      std::ranges::lower_bound(families, name, {}, &FamilyDescriptor::name) - families.begin();
  families.insert(families.begin() + place, KeepingAll(name));
  ids.insert(ids.begin() + place, family_id);
  for (RegionRecord& region : all_.regions) {
    if (region.table_id == table_id) region.stores.emplace(region.stores.begin() + place);
  }
}

}  // namespace hblite::inspect
