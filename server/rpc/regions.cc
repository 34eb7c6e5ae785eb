#include "server/rpc/regions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "hblite/bytes.h"
#include "wire/java_exception.h"

namespace hblite::server::rpc {

int ReplicasOf(const TableDescriptor& table) {
  constexpr long kMost = 0x10000;  // A name has four hex digits for it.
  const auto found = table.attributes.find("REGION_REPLICATION");
  if (found == table.attributes.end()) return 1;
  return static_cast<int>(std::clamp(std::strtol(found->second.c_str(), nullptr, 10), 1L, kMost));
}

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
  const Admin& admin = cluster_.admin;
  const std::uint64_t version = admin.CatalogVersion();
  std::unique_lock lock(mutex_);
  const auto found = known_.find(name);
  if (found != known_.end() && found->second.catalog_version >= version)
    return found->second.region;
  lock.unlock();

  const std::optional<Replica> replica = ResolveReplica(name);
  const bool is_system = replica && wire::IsSystemTable(replica->info.table);
  if (!replica || !(is_system || admin.IsTableEnabled(replica->info.table))) {
    throw Error(ErrorCode::kNotServingRegion,
                fmt::format("Region {} is not online", Bytes::ToStringBinary(name)));
  }
  const auto& [info, index] = *replica;
  std::shared_ptr<const Region> region(new Region{
      info, wire::RegionName(info, index), cluster_.store.table(info.table),
      is_system ? Durability::kUseDefault : admin.DescribeTable(info.table).durability, index});

  lock.lock();
  Entry& entry = known_[region->name];
  // One that has not changed keeps its counts.
  if (!entry.region || entry.region->durability != region->durability) {
    entry.region = std::move(region);
  }
  entry.catalog_version = version;
  return entry.region;
}

std::optional<RegionInfo> Regions::Resolve(const std::string& name) const {
  const std::optional<Replica> replica = ResolveReplica(name);
  return replica ? std::optional(replica->info) : std::nullopt;
}

Replica Regions::Locate(const std::string& name) const {
  if (std::optional<Replica> replica = ResolveReplica(name)) return *std::move(replica);
  throw wire::JavaException(wire::kUnknownRegion, Bytes::ToStringBinary(name));
}

void Regions::Expire() {
  const std::uint64_t version = cluster_.admin.CatalogVersion();
  if (version == expired_version_) return;
  expired_version_ = version;
  std::vector<std::shared_ptr<const Region>> gone;
  std::unique_lock lock(mutex_);
  for (const auto& [name, entry] : known_) {
    if (entry.catalog_version < version) gone.push_back(entry.region);
  }
  lock.unlock();
  std::erase_if(gone, [&](const std::shared_ptr<const Region>& region) {
    return region->is_system() || cluster_.admin.FindRegion(region->info.id);
  });
  lock.lock();
  for (const std::shared_ptr<const Region>& region : gone) known_.erase(region->name);
}

std::optional<Replica> Regions::ResolveReplica(const std::string& name) const {
  for (const std::string_view table : wire::kSystemTables) {
    const RegionInfo info = wire::SystemRegion(table);
    if (name == wire::RegionName(info) || name == wire::EncodedRegionName(info)) return {{info}};
  }
  const std::optional<wire::RegionId> id = wire::RegionIdOf(name);
  if (!id) return ResolveEncoded(name);
  const std::optional<RegionInfo> info = cluster_.admin.FindRegion(id->region);
  if (!info || wire::RegionName(*info, id->replica) != name ||
      (id->replica > 0 && id->replica >= ReplicasOf(cluster_.admin.DescribeTable(info->table)))) {
    return std::nullopt;
  }
  return {{*info, id->replica}};
}

std::optional<Replica> Regions::ResolveEncoded(const std::string& name) const {
  std::optional<Replica> found;
  for (const std::string& table : cluster_.admin.ListTables()) {
    UnlessDropped([&] {
      const int replicas = ReplicasOf(cluster_.admin.DescribeTable(table));
      for (const RegionInfo& info : cluster_.admin.GetRegions(table)) {
        for (int index = 0; index < replicas && !found; ++index) {
          if (wire::EncodedRegionName(info, index) == name) found = {info, index};
        }
      }
    });
    if (found) break;
  }
  return found;
}

}  // namespace hblite::server::rpc
