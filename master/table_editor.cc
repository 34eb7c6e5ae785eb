#include "master/table_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hblite/bytes.h"
#include "master/descriptor_checks.h"

namespace hblite::master {
namespace {

using Event = manifest::TableEvent;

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

}  // namespace

void TableEditor::Create(const TableDescriptor& descriptor, std::vector<std::string> split_keys) {
  const auto turn = editor_.TakeTurn();
  const TableDescriptor checked =
      CheckDescriptor(descriptor, server_.services.settings.configuration);
  CheckSplitKeys(split_keys);
  CheckCanCreate(checked.name);
  editor_.Replace(nullptr, NewTable(checked, split_keys), Event{Event::Kind::kCreate});
}

void TableEditor::CheckCanCreate(const std::string& name) const {
  static_cast<void>(namespaces_.Get(TableName::Parse(name).name_space));
  if (name == "hbase:meta" || name == "hbase:namespace" || server_.catalog.Find(name)) {
    throw Error(ErrorCode::kTableExists, "Table " + name + " already exists");
  }
}

std::shared_ptr<const region::TableSchema> TableEditor::NewSchema(
    const TableDescriptor& descriptor) {
  manifest::TableRecord record{server_.services.NewNumber(), descriptor};
  record.family_ids.resize(descriptor.families.size());
  std::ranges::generate(record.family_ids, [&] { return server_.services.NewNumber(); });
  return std::make_shared<const region::TableSchema>(record, server_.services.settings);
}

std::shared_ptr<OpenTable> TableEditor::NewTable(const TableDescriptor& descriptor,
                                                 const std::vector<std::string>& split_keys) {
  const auto schema = NewSchema(descriptor);
  std::vector<std::shared_ptr<Region>> regions;
  for (std::size_t i = 0; i <= split_keys.size(); ++i) {
    RegionInfo info{server_.services.NewRegionId(), descriptor.name,
                    i == 0 ? "" : split_keys[i - 1], i == split_keys.size() ? "" : split_keys[i]};
    regions.push_back(
        std::make_shared<Region>(schema, std::move(info), Stores(descriptor.families.size())));
  }
  return std::make_shared<OpenTable>(schema, std::move(regions), /*enabled=*/true);
}

// With the old ids, recovery would replay into the copy what was written after the original.
void TableEditor::ReplaceByCopy(const std::shared_ptr<OpenTable>& old, const OpenTable& original,
                                const std::string& name, bool enabled) {
  TableDescriptor descriptor = original.schema->descriptor;
  descriptor.name = name;
  const auto schema = NewSchema(descriptor);
  std::vector<std::shared_ptr<Region>> regions;
  for (const auto& region : original.regions) {
    RegionInfo info{server_.services.NewRegionId(), name, region->info().start_key,
                    region->info().end_key};
    regions.push_back(std::make_shared<Region>(schema, std::move(info), *region->stores()));
  }
  editor_.OutwaitTies();
  editor_.Replace(old, std::make_shared<OpenTable>(schema, std::move(regions), enabled),
                  Event{Event::Kind::kRestore});
}

void TableEditor::Modify(const TableDescriptor& descriptor) {
  const auto turn = editor_.TakeTurn();
  const std::shared_ptr<OpenTable> old = server_.catalog.Get(descriptor.name);
  const std::vector<FamilyDescriptor>& old_families = old->schema->descriptor.families;
  manifest::TableRecord record{
      old->schema->id, CheckDescriptor(descriptor, server_.services.settings.configuration)};
  std::vector<std::size_t> old_indexes;  // Past the end for a new family.
  for (const FamilyDescriptor& family : record.descriptor.families) {
    const std::size_t index =
        std::ranges::find(old_families, family.name, &FamilyDescriptor::name) -
        old_families.begin();
    old_indexes.push_back(index);
    record.family_ids.push_back(index < old_families.size() ? old->schema->families[index].id
                                                            : server_.services.NewNumber());
  }
  const auto schema =
      std::make_shared<const region::TableSchema>(record, server_.services.settings);

  const TableFreeze freeze(old, old->regions);
  std::vector<std::shared_ptr<Region>> regions;
  for (const auto& region : old->regions) {
    server_.flusher.FlushRegion(region);
    const std::shared_ptr<const Stores> old_stores = region->stores();
    Stores stores;
    for (const std::size_t index : old_indexes) {
      stores.push_back(index < old_stores->size() ? (*old_stores)[index] : storage::Store());
    }
    regions.push_back(std::make_shared<Region>(schema, region->info(), std::move(stores)));
  }
  editor_.OutwaitTies();
  editor_.Replace(old, std::make_shared<OpenTable>(schema, std::move(regions), old->enabled),
                  Event{Event::Kind::kAlter});
}

void TableEditor::Disable(std::string_view name) {
  const auto turn = editor_.TakeTurn();
  const std::shared_ptr<OpenTable> old = server_.catalog.GetEnabled(name);
  const TableFreeze freeze(old, old->regions);
  for (const auto& region : old->regions) server_.flusher.FlushRegion(region);
  editor_.Replace(old, std::make_shared<OpenTable>(old->schema, old->regions, /*enabled=*/false));
}

std::shared_ptr<OpenTable> TableEditor::GetDisabled(std::string_view name) const {
  std::shared_ptr<OpenTable> table = server_.catalog.Get(name);
  if (table->enabled) {
    throw Error(ErrorCode::kTableNotDisabled, fmt::format("Table {} is not disabled", name));
  }
  return table;
}

void TableEditor::Enable(std::string_view name) {
  const auto turn = editor_.TakeTurn();
  const std::shared_ptr<OpenTable> old = GetDisabled(name);
  editor_.Replace(old, std::make_shared<OpenTable>(old->schema, old->regions, /*enabled=*/true));
}

void TableEditor::Delete(std::string_view name) {
  const auto turn = editor_.TakeTurn();
  editor_.Replace(GetDisabled(name), nullptr, Event{Event::Kind::kDrop});
}

void TableEditor::Truncate(std::string_view name, bool preserve_splits) {
  const auto turn = editor_.TakeTurn();
  const std::shared_ptr<OpenTable> old = GetDisabled(name);
  std::vector<std::string> split_keys;
  for (std::size_t i = 1; preserve_splits && i < old->regions.size(); ++i) {
    split_keys.push_back(old->regions[i]->info().start_key);
  }
  editor_.Replace(old, NewTable(old->schema->descriptor, split_keys),
                  Event{Event::Kind::kTruncate});
}

}  // namespace hblite::master
