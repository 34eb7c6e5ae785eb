#include "region/schema_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "hblite/bytes.h"
#include "region/descriptor_checks.h"
#include "region/split.h"

namespace hblite::region {
namespace {

void CheckSplitKeys(std::vector<std::string>& keys) {
  std::ranges::sort(keys);
  if (!keys.empty() && keys.front().empty()) {
    throw Error(ErrorCode::kIllegalArgument, "A split key must not be empty");
  }
  for (const std::string& key : keys) CheckRow(key);
  if (const auto twin = std::ranges::adjacent_find(keys); twin != keys.end()) {
    throw Error(ErrorCode::kIllegalArgument,
                "Split key " + Bytes::ToStringBinary(*twin) + " is given twice");
  }
}

std::vector<std::shared_ptr<Region>> RegionsOnlyIn(const OpenTable& table,
                                                   const std::shared_ptr<OpenTable>& other) {
  std::vector<std::shared_ptr<Region>> only = table.regions;
  if (!other) return only;
  std::erase_if(only, [&](const std::shared_ptr<Region>& region) {
    return other->regions[other->IndexOf(region->info().start_key)] == region;
  });
  return only;
}

}  // namespace

SchemaEditor::SchemaEditor(Services& services, Catalog& catalog, Flusher& flusher,
                           Compactor& compactor)
    : services_(services),
      catalog_(catalog),
      flusher_(flusher),
      compactor_(compactor),
      namespaces_(services.manifest.state().namespaces.begin(),
                  services.manifest.state().namespaces.end()) {}

std::unique_lock<std::mutex> SchemaEditor::TakeTurn() const {
  std::unique_lock turn(turn_mutex_);
  catalog_.ThrowIfClosed();
  services_.Resume();
  return turn;
}

// A crash must not keep this change and lose a write that came before it.
void SchemaEditor::Record(ManifestEdit edit) {
  services_.log->Sync(services_.log->last_sequence());
  services_.Record(std::move(edit));
}

void SchemaEditor::PutNamespace(const NamespaceDescriptor& name_space, bool must_exist) {
  const auto turn = TakeTurn();
  CheckNamespaceName(name_space.name);
  if (must_exist) {
    static_cast<void>(GetNamespace(name_space.name));
  } else if (namespaces_.contains(name_space.name)) {
    throw Error(ErrorCode::kNamespaceExists, "Namespace " + name_space.name + " already exists");
  }
  Record({.namespaces = {name_space}});
  const std::lock_guard lock(namespaces_mutex_);
  namespaces_[name_space.name] = name_space;
}

void SchemaEditor::DeleteNamespace(std::string_view name) {
  const auto turn = TakeTurn();
  const NamespaceDescriptor name_space = GetNamespace(name);
  if (name == "default" || name == "hbase") {
    throw Error(ErrorCode::kConstraint,
                fmt::format("Reserved namespace {} cannot be removed", name));
  }
  for (const auto& table : catalog_.tables()) {
    const std::string& table_name = table->schema->descriptor.name;
    if (TableName::Parse(table_name).name_space != name) continue;
    throw Error(ErrorCode::kConstraint,
                fmt::format("Only empty namespaces can be removed, and {} has the table {}", name,
                            table_name));
  }
  Record({.dropped_namespaces = {name_space.name}});
  const std::lock_guard lock(namespaces_mutex_);
  namespaces_.erase(name_space.name);
}

void SchemaEditor::SetNamespaces(const std::vector<NamespaceDescriptor>& recorded) {
  const std::lock_guard lock(namespaces_mutex_);
  namespaces_.clear();
  for (const NamespaceDescriptor& name_space : recorded) namespaces_[name_space.name] = name_space;
}

NamespaceDescriptor SchemaEditor::GetNamespace(std::string_view name) const {
  catalog_.ThrowIfClosed();
  const std::lock_guard lock(namespaces_mutex_);
  const auto found = namespaces_.find(name);
  if (found == namespaces_.end()) {
    throw Error(ErrorCode::kNamespaceNotFound,
                "Namespace " + Bytes::ToStringBinary(name) + " does not exist");
  }
  return found->second;
}

std::vector<NamespaceDescriptor> SchemaEditor::namespaces() const {
  catalog_.ThrowIfClosed();
  const std::lock_guard lock(namespaces_mutex_);
  std::vector<NamespaceDescriptor> all;
  all.reserve(namespaces_.size());
  for (const auto& [name, name_space] : namespaces_) all.push_back(name_space);
  return all;
}

void SchemaEditor::CreateTable(const TableDescriptor& descriptor,
                               std::vector<std::string> split_keys) {
  const auto turn = TakeTurn();
  const TableDescriptor checked = CheckDescriptor(descriptor, services_.settings.configuration);
  CheckSplitKeys(split_keys);
  CheckCanCreate(checked.name);
  Replace(nullptr, NewTable(checked, split_keys));
}

void SchemaEditor::CheckCanCreate(const std::string& name) const {
  static_cast<void>(GetNamespace(TableName::Parse(name).name_space));
  if (name == "hbase:meta" || name == "hbase:namespace" || catalog_.Find(name)) {
    throw Error(ErrorCode::kTableExists, "Table " + name + " already exists");
  }
}

std::shared_ptr<const TableSchema> SchemaEditor::NewSchema(const TableDescriptor& descriptor) {
  TableRecord record{services_.NewNumber(), descriptor};
  record.family_ids.resize(descriptor.families.size());
  std::ranges::generate(record.family_ids, [&] { return services_.NewNumber(); });
  return std::make_shared<const TableSchema>(record, services_.settings);
}

// With the old ids, recovery would replay into the copy what was written after the original.
void SchemaEditor::ReplaceByCopy(const std::shared_ptr<OpenTable>& old, const OpenTable& original,
                                 const std::string& name, bool enabled) {
  TableDescriptor descriptor = original.schema->descriptor;
  descriptor.name = name;
  const auto schema = NewSchema(descriptor);
  std::vector<std::shared_ptr<Region>> regions;
  for (const auto& region : original.regions) {
    RegionInfo info{services_.NewRegionId(), name, region->info().start_key,
                    region->info().end_key};
    regions.push_back(std::make_shared<Region>(schema, std::move(info), *region->stores()));
  }
  OutwaitTies();
  Replace(old, std::make_shared<OpenTable>(schema, std::move(regions), enabled));
}

std::shared_ptr<OpenTable> SchemaEditor::NewTable(const TableDescriptor& descriptor,
                                                  const std::vector<std::string>& split_keys) {
  const auto schema = NewSchema(descriptor);
  std::vector<std::shared_ptr<Region>> regions;
  for (std::size_t i = 0; i <= split_keys.size(); ++i) {
    RegionInfo info{services_.NewRegionId(), descriptor.name, i == 0 ? "" : split_keys[i - 1],
                    i == split_keys.size() ? "" : split_keys[i]};
    regions.push_back(
        std::make_shared<Region>(schema, std::move(info), Stores(descriptor.families.size())));
  }
  return std::make_shared<OpenTable>(schema, std::move(regions), /*enabled=*/true);
}

void SchemaEditor::ModifyTable(const TableDescriptor& descriptor) {
  const auto turn = TakeTurn();
  const std::shared_ptr<OpenTable> old = catalog_.Get(descriptor.name);
  const std::vector<FamilyDescriptor>& old_families = old->schema->descriptor.families;
  TableRecord record{old->schema->id,
                     CheckDescriptor(descriptor, services_.settings.configuration)};
  std::vector<std::size_t> old_indexes;  // Past the end for a new family.
  for (const FamilyDescriptor& family : record.descriptor.families) {
    const std::size_t index =
        std::ranges::find(old_families, family.name, &FamilyDescriptor::name) -
        old_families.begin();
    old_indexes.push_back(index);
    record.family_ids.push_back(index < old_families.size() ? old->schema->families[index].id
                                                            : services_.NewNumber());
  }
  const auto schema = std::make_shared<const TableSchema>(record, services_.settings);

  const TableFreeze freeze(old, old->regions);
  std::vector<std::shared_ptr<Region>> regions;
  for (const auto& region : old->regions) {
    flusher_.FlushRegion(region);
    const std::shared_ptr<const Stores> old_stores = region->stores();
    Stores stores;
    for (const std::size_t index : old_indexes) {
      stores.push_back(index < old_stores->size() ? (*old_stores)[index] : storage::Store());
    }
    regions.push_back(std::make_shared<Region>(schema, region->info(), std::move(stores)));
  }
  OutwaitTies();
  Replace(old, std::make_shared<OpenTable>(schema, std::move(regions), old->enabled));
}

void SchemaEditor::DisableTable(std::string_view name) {
  const auto turn = TakeTurn();
  const std::shared_ptr<OpenTable> old = catalog_.GetEnabled(name);
  const TableFreeze freeze(old, old->regions);
  for (const auto& region : old->regions) flusher_.FlushRegion(region);
  Replace(old, std::make_shared<OpenTable>(old->schema, old->regions, /*enabled=*/false));
}

std::shared_ptr<OpenTable> SchemaEditor::GetDisabled(std::string_view name) const {
  std::shared_ptr<OpenTable> table = catalog_.Get(name);
  if (table->enabled) {
    throw Error(ErrorCode::kTableNotDisabled, fmt::format("Table {} is not disabled", name));
  }
  return table;
}

void SchemaEditor::EnableTable(std::string_view name) {
  const auto turn = TakeTurn();
  const std::shared_ptr<OpenTable> old = GetDisabled(name);
  Replace(old, std::make_shared<OpenTable>(old->schema, old->regions, /*enabled=*/true));
}

void SchemaEditor::DeleteTable(std::string_view name) {
  const auto turn = TakeTurn();
  Replace(GetDisabled(name), nullptr);
}

void SchemaEditor::TruncateTable(std::string_view name, bool preserve_splits) {
  const auto turn = TakeTurn();
  const std::shared_ptr<OpenTable> old = GetDisabled(name);
  std::vector<std::string> split_keys;
  for (std::size_t i = 1; preserve_splits && i < old->regions.size(); ++i) {
    split_keys.push_back(old->regions[i]->info().start_key);
  }
  Replace(old, NewTable(old->schema->descriptor, split_keys));
}

void SchemaEditor::Split(std::string_view name, std::optional<std::uint64_t> region_id,
                         std::string key) {
  const auto turn = TakeTurn();
  const std::shared_ptr<OpenTable> old = catalog_.GetEnabled(name);
  if (!services_.IsOn(Switch::kSplit))
    throw Error(ErrorCode::kDoNotRetry, "The split switch is off");
  const std::shared_ptr<Region> parent =
      old->regions[region_id ? old->IndexOfId(*region_id) : old->IndexOf(key)];
  if (key.empty()) {
    flusher_.FlushOnRequest(parent);
    key = SplitKeyOf(*parent);
  } else {
    CheckRow(key);
    key = old->schema->split_policy.restriction.Of(key);
  }
  if (const std::string reason = WhyNotSplit(*parent, key); !reason.empty()) {
    throw Error(ErrorCode::kDoNotRetry, fmt::format("Region {} of table {} is NOT splittable: {}",
                                                    parent->info().id, name, reason));
  }
  SplitAt(old, parent, key);
}

bool SchemaEditor::SplitInTheMiddle(const std::shared_ptr<Region>& region) {
  const std::lock_guard turn(turn_mutex_);
  if (region->retired || !services_.IsOn(Switch::kSplit)) return false;
  const std::string key = SplitKeyOf(*region);
  if (!WhyNotSplit(*region, key).empty()) return false;
  SplitAt(catalog_.Get(region->info().table), region, key);
  return true;
}

void SchemaEditor::SplitAt(const std::shared_ptr<OpenTable>& table,
                           const std::shared_ptr<Region>& parent, const std::string& key) {
  flusher_.FlushRegion(parent);  // Most of the work, done before writers have to wait.
  const TableFreeze freeze(table, {&parent, 1});
  flusher_.FlushRegion(parent);
  const auto lower = Daughter(*parent, services_.NewRegionId(), parent->info().start_key, key);
  const auto upper = Daughter(*parent, services_.NewRegionId(), key, parent->info().end_key);
  ReplaceRegions(table, {&parent, 1}, {lower, upper});
  ++splits_;
  services_.history.Add({Event::Kind::kSplit,
                         parent->info().table,
                         key,
                         {{parent->info().id}},
                         {{lower->info().id, upper->info().id}}});
}

void SchemaEditor::Merge(std::string_view name, const std::vector<std::uint64_t>& region_ids) {
  const auto turn = TakeTurn();
  const std::shared_ptr<OpenTable> old = catalog_.Get(name);
  if (!services_.IsOn(Switch::kMerge))
    throw Error(ErrorCode::kDoNotRetry, "The merge switch is off");
  if (!old->schema->merge_enabled) {
    throw Error(ErrorCode::kDoNotRetry, fmt::format("MERGE_ENABLED is false for table {}", name));
  }
  if (!old->enabled)
    throw Error(ErrorCode::kMergeRegion, fmt::format("Table {} is disabled", name));
  std::set<std::size_t> indexes;
  for (const std::uint64_t id : region_ids) indexes.insert(old->IndexOfId(id));
  const std::size_t count = region_ids.size();
  if (count < 2 || indexes.size() != count || *indexes.rbegin() - *indexes.begin() + 1 != count) {
    throw Error(ErrorCode::kMergeRegion, "A merge needs two or more different, adjacent regions");
  }
  const auto parents = std::span(old->regions).subspan(*indexes.begin(), count);
  for (const auto& parent : parents) flusher_.FlushRegion(parent);

  const TableFreeze freeze(old, parents);
  for (const auto& parent : parents) flusher_.FlushRegion(parent);
  const std::uint64_t id = services_.NewRegionId();
  ReplaceRegions(old, parents, {Merged(parents, id)});
  ++merges_;
  services_.history.Add({Event::Kind::kMerge, parents[0]->info().table, {}, {region_ids}, {{id}}});
}

void SchemaEditor::TruncateRegion(std::string_view name, std::uint64_t region_id) {
  const auto turn = TakeTurn();
  const std::shared_ptr<OpenTable> old = catalog_.GetEnabled(name);
  const std::shared_ptr<Region>& region = old->regions[old->IndexOfId(region_id)];
  const TableFreeze freeze(old, {&region, 1});
  flusher_.FlushRegion(region);
  Stores stores = *region->stores();  // Their flushed sequences keep the log from refilling them.
  for (storage::Store& store : stores) store.files.clear();
  ReplaceRegions(old, {&region, 1},
                 {std::make_shared<Region>(old->schema, region->info(), std::move(stores))});
}

bool SchemaEditor::SetSwitch(Switch which, bool on) {
  const auto turn = TakeTurn();
  if (services_.IsOn(which) == on) return on;
  const std::uint32_t off = services_.switches_off ^ Services::BitOf(which);
  if (which != Switch::kCompaction) {
    Record({.switches_off = off & ~Services::BitOf(Switch::kCompaction)});
  }
  services_.switches_off = off;
  compactor_.RequestAll();
  return !on;
}

void SchemaEditor::AddTo(Metrics& metrics) const {
  metrics.splits += splits_;
  metrics.merges += merges_;
}

void SchemaEditor::ReplaceRegions(const std::shared_ptr<OpenTable>& table,
                                  std::span<const std::shared_ptr<Region>> parents,
                                  const std::vector<std::shared_ptr<Region>>& heirs) {
  std::vector<std::shared_ptr<Region>> regions = table->regions;
  const auto first = std::ranges::find(regions, parents.front());
  regions.insert(regions.erase(first, first + std::ssize(parents)), heirs.begin(), heirs.end());
  OutwaitTies();
  Replace(table, std::make_shared<OpenTable>(table->schema, std::move(regions), /*enabled=*/true));
}

// New regions know nothing of recent timestamps, so the clock has to pass those first.
void SchemaEditor::OutwaitTies() {
  WriteClock& clock = services_.clock;
  clock.WaitUntil(std::min(clock.last_assigned(), clock.Now() + kMaxLeadMs) + 1);
}

// The regions that leave are idle: flushed, and with no compaction running.
void SchemaEditor::Replace(const std::shared_ptr<OpenTable>& old,
                           const std::shared_ptr<OpenTable>& next) {
  ManifestEdit edit;
  if (old) {
    edit.dropped_tables = {old->schema->id};
    for (const auto& region : RegionsOnlyIn(*old, next))
      edit.dropped_regions.push_back(region->info().id);
  }
  if (next) {
    edit.tables = {next->schema->ToRecord(next->enabled)};
    for (const auto& region : RegionsOnlyIn(*next, old)) {
      edit.regions.push_back(region->ToRecord(*region->stores()));
    }
  }
  Record(std::move(edit));
  catalog_.Replace(old, next);
  if (old && (!next || next->schema->id != old->schema->id)) compactor_.RequestAllSoon();
  if (!next) return;
  // As after a flush, the files stay as they are for a moment: a raw scan still finds the cells
  // that a new TTL has expired.
  const bool reopened = old && (old->schema != next->schema || old->enabled != next->enabled);
  for (const auto& region : next->regions) {
    if (reopened) {
      compactor_.RequestLater(region);
    } else {
      compactor_.Request(region);
    }
  }
}

std::vector<std::shared_ptr<OpenTable>> SchemaEditor::Close() {
  const auto turn = TakeTurn();
  return catalog_.Close();
}

}  // namespace hblite::region
