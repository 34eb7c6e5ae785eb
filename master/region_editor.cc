#include "master/region_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "region/split.h"

namespace hblite::master {

void RegionEditor::Split(std::string_view name, std::optional<std::uint64_t> region_id,
                         std::string key) {
  const auto turn = editor_.TakeTurn();
  const std::shared_ptr<OpenTable> old = server_.catalog.GetEnabled(name);
  if (!server_.services.IsOn(Switch::kSplit))
    throw Error(ErrorCode::kDoNotRetry, "The split switch is off");
  const std::shared_ptr<Region> parent =
      old->regions[region_id ? old->IndexOfId(*region_id) : old->IndexOf(key)];
  if (key.empty()) {
    server_.flusher.FlushOnRequest(parent);
    key = region::SplitKeyOf(*parent);
  } else {
    CheckRow(key);
    key = old->schema->split_policy.restriction.Of(key);
  }
  if (const std::string reason = region::WhyNotSplit(*parent, key); !reason.empty()) {
    throw Error(ErrorCode::kDoNotRetry, fmt::format("Region {} of table {} is NOT splittable: {}",
                                                    parent->info().id, name, reason));
  }
  SplitAt(old, parent, key);
}

bool RegionEditor::SplitInTheMiddle(const std::shared_ptr<Region>& region) {
  const auto turn = editor_.TakeTurnQuietly();
  if (region->retired || !server_.services.IsOn(Switch::kSplit)) return false;
  const std::string key = region::SplitKeyOf(*region);
  if (!region::WhyNotSplit(*region, key).empty()) return false;
  SplitAt(server_.catalog.Get(region->info().table), region, key);
  return true;
}

void RegionEditor::SplitAt(const std::shared_ptr<OpenTable>& table,
                           const std::shared_ptr<Region>& parent, const std::string& key) {
  server_.flusher.FlushRegion(parent);  // Most of the work, done before writers have to wait.
  const TableFreeze freeze(table, {&parent, 1});
  server_.flusher.FlushRegion(parent);
  const auto lower =
      region::Daughter(*parent, server_.services.NewRegionId(), parent->info().start_key, key);
  const auto upper =
      region::Daughter(*parent, server_.services.NewRegionId(), key, parent->info().end_key);
  ReplaceRegions(table, {&parent, 1}, {lower, upper});
  ++splits_;
  server_.services.history.Add({region::Event::Kind::kSplit,
                                parent->info().table,
                                key,
                                {{parent->info().id}},
                                {{lower->info().id, upper->info().id}}});
}

void RegionEditor::Merge(std::string_view name, const std::vector<std::uint64_t>& region_ids) {
  const auto turn = editor_.TakeTurn();
  const std::shared_ptr<OpenTable> old = server_.catalog.Get(name);
  if (!server_.services.IsOn(Switch::kMerge))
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
  for (const auto& parent : parents) server_.flusher.FlushRegion(parent);

  const TableFreeze freeze(old, parents);
  for (const auto& parent : parents) server_.flusher.FlushRegion(parent);
  const std::uint64_t id = server_.services.NewRegionId();
  ReplaceRegions(old, parents, {region::Merged(parents, id)});
  ++merges_;
  server_.services.history.Add(
      {region::Event::Kind::kMerge, parents[0]->info().table, {}, {region_ids}, {{id}}});
}

void RegionEditor::Truncate(std::string_view name, std::uint64_t region_id) {
  const auto turn = editor_.TakeTurn();
  const std::shared_ptr<OpenTable> old = server_.catalog.GetEnabled(name);
  const std::shared_ptr<Region>& region = old->regions[old->IndexOfId(region_id)];
  const TableFreeze freeze(old, {&region, 1});
  server_.flusher.FlushRegion(region);
  Stores stores = *region->stores();  // Their flushed sequences keep the log from refilling them.
  for (storage::Store& store : stores) store.files.clear();
  ReplaceRegions(old, {&region, 1},
                 {std::make_shared<Region>(old->schema, region->info(), std::move(stores))},
                 manifest::TableEvent{.kind = manifest::TableEvent::Kind::kTruncate,
                                      .start_key = region->info().start_key,
                                      .end_key = region->info().end_key});
}

void RegionEditor::ReplaceRegions(const std::shared_ptr<OpenTable>& table,
                                  std::span<const std::shared_ptr<Region>> parents,
                                  const std::vector<std::shared_ptr<Region>>& heirs,
                                  std::optional<manifest::TableEvent> event) {
  std::vector<std::shared_ptr<Region>> regions = table->regions;
  const auto first = std::ranges::find(regions, parents.front());
  regions.insert(regions.erase(first, first + std::ssize(parents)), heirs.begin(), heirs.end());
  editor_.OutwaitTies();
  editor_.Replace(table,
                  std::make_shared<OpenTable>(table->schema, std::move(regions), /*enabled=*/true),
                  std::move(event));
}

void RegionEditor::AddTo(Metrics& metrics) const {
  metrics.splits += splits_;
  metrics.merges += merges_;
}

}  // namespace hblite::master
