#include "region/split.h"

#include <algorithm>
#include <utility>

#include "hblite/bytes.h"

namespace hblite::region {

bool IsOversized(const Region& region) {
  const SplitPolicy& policy = region.schema().split_policy;
  const std::shared_ptr<const Stores> stores = region.stores();
  std::uint64_t bytes = 0;
  for (const storage::Store& store : *stores) {
    bytes =
        policy.sums_stores ? bytes + BytesOf(store.files) : std::max(bytes, BytesOf(store.files));
  }
  return region.schema().split_enabled && bytes > policy.LimitWith(region.regions_in_table);
}

std::string SplitKeyOf(const Region& region) {
  const auto bytes_of = [](const storage::FilePart& part) { return part.share.bytes; };
  const std::shared_ptr<const Stores> stores = region.stores();
  std::string key;
  std::uint64_t largest = 0;
  for (const storage::Store& store : *stores) {
    const std::uint64_t bytes = BytesOf(store.files);
    if (bytes <= largest) continue;
    std::string middle = std::ranges::max_element(store.files, {}, bytes_of)->MiddleRow();
    if (middle.empty()) continue;
    key = std::move(middle);
    largest = bytes;
  }
  const SplitPolicy& policy = region.schema().split_policy;
  return policy.restriction.Of(policy.own_prefix.Of(key));
}

std::string WhyNotSplit(const Region& region, std::string_view key) {
  if (!region.schema().split_enabled) {
    return "its table has SPLIT_ENABLED false, or DisabledRegionSplitPolicy";
  }
  if (key.empty()) return "it is too small to have a middle row";
  if (key == region.info().start_key) return "it already starts at " + Bytes::ToStringBinary(key);
  if (!region.info().Contains(key)) return "it does not hold " + Bytes::ToStringBinary(key);
  return {};
}

std::shared_ptr<Region> Daughter(const Region& parent, std::uint64_t id, const std::string& start,
                                 const std::string& end) {
  const std::shared_ptr<const Stores> inherited = parent.stores();
  Stores stores;
  for (const storage::Store& whole : *inherited) {
    storage::Store& store = stores.emplace_back();
    store.flushed_sequence = whole.flushed_sequence;
    for (const storage::FilePart& part : whole.files) {
      if (auto own = part.Within(start, end)) store.files.push_back(*std::move(own));
    }
  }
  return std::make_shared<Region>(
      parent.shared_schema(), RegionInfo{id, parent.info().table, start, end}, std::move(stores));
}

std::shared_ptr<Region> Merged(std::span<const std::shared_ptr<Region>> parents, std::uint64_t id) {
  const Region& first = *parents.front();
  Stores stores(first.schema().families.size());
  for (const std::shared_ptr<Region>& parent : parents) {
    const std::shared_ptr<const Stores> inherited = parent->stores();
    for (std::size_t i = 0; i < stores.size(); ++i) {
      const storage::Store& part = (*inherited)[i];
      stores[i].flushed_sequence = std::max(stores[i].flushed_sequence, part.flushed_sequence);
      stores[i].files.insert(stores[i].files.end(), part.files.begin(), part.files.end());
    }
  }
  for (storage::Store& store : stores) {
    std::ranges::stable_sort(store.files, {}, [](const storage::FilePart& part) {
      return part.file->info().max_sequence;
    });
  }
  RegionInfo info{id, first.info().table, first.info().start_key, parents.back()->info().end_key};
  return std::make_shared<Region>(first.shared_schema(), std::move(info), std::move(stores));
}

}  // namespace hblite::region
