#include "server/rpc/regions.h"

#include <fmt/core.h>

#include "hblite/bytes.h"

namespace hblite::server::rpc {

void Region::CheckContains(std::string_view row) const {
  if (info.Contains(row)) return;
  throw Error(ErrorCode::kWrongRegion,
              fmt::format("Requested row '{}' is out of range for region {}",
                          Bytes::ToStringBinary(row), Bytes::ToStringBinary(name)));
}

bool Region::Syncs(const Mutation& mutation) const {
  const Durability level =
      mutation.durability == Durability::kUseDefault ? durability : mutation.durability;
  return level == Durability::kUseDefault || level == Durability::kFsyncWal;
}

std::shared_ptr<const Region> Regions::Find(const std::string& name) {
  std::unique_lock lock(mutex_);
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  const std::uint64_t changes = changes_;
  lock.unlock();

  const std::optional<RegionInfo> info = Resolve(name);
  const bool is_meta = info && info->table == wire::kMetaTable;
  if (!info || !(is_meta || cluster_.admin.IsTableEnabled(info->table))) {
    throw Error(ErrorCode::kNotServingRegion,
                fmt::format("Region {} is not online", Bytes::ToStringBinary(name)));
  }
  const std::shared_ptr<const Region> region(new Region{
      *info, wire::RegionName(*info), cluster_.store.table(info->table),
      is_meta ? Durability::kUseDefault : cluster_.admin.DescribeTable(info->table).durability});

  lock.lock();
  return changes == changes_ ? known_.try_emplace(region->name, region).first->second : region;
}

void Regions::Forget(std::string_view table) {
  const std::lock_guard lock(mutex_);
  ++changes_;
  std::erase_if(known_, [&](const auto& entry) { return entry.second->info.table == table; });
}

std::optional<RegionInfo> Regions::Resolve(const std::string& name) const {
  const RegionInfo meta = wire::MetaRegion();
  if (name == wire::RegionName(meta) || name == wire::EncodedRegionName(meta)) return meta;
  if (const std::optional<std::uint64_t> id = wire::RegionIdOf(name)) {
    std::optional<RegionInfo> region = cluster_.admin.FindRegion(*id);
    return region && wire::RegionName(*region) == name ? region : std::nullopt;
  }
  for (const std::string& table : cluster_.admin.ListTables()) {
    for (const RegionInfo& region : cluster_.admin.GetRegions(table)) {
      if (wire::EncodedRegionName(region) == name) return region;
    }
  }
  return std::nullopt;
}

}  // namespace hblite::server::rpc
