// server/rpc/regions.h: the regions that are being served, by the names that clients send.
//
// Regions split by themselves, and other protocols change tables too. So nobody tells this cache of
// a change: an entry is good for one version of the catalogue, and is then looked up again.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "hblite/table.h"
#include "server/cluster.h"

namespace hblite::server::rpc {

// REGION_REPLICATION. With one server, each replica but the first is another name for the region:
// it takes no writes, and marks its answers as possibly stale, though they never are.
int ReplicasOf(const TableDescriptor& table);

struct Replica {
  RegionInfo info;
  int index = 0;
};

struct Region {
  RegionInfo info;
  std::string name;
  Table table;
  Durability durability = Durability::kUseDefault;  // The table's.
  int replica = 0;
  mutable std::atomic<std::uint64_t> reads = 0;
  mutable std::atomic<std::uint64_t> writes = 0;
  mutable std::atomic<int> major_compactions = 0;  // Those that clients asked for, not yet done.

  [[nodiscard]] bool is_system() const { return wire::IsSystemTable(info.table); }

  // Whether it has memstores and files of its own to flush and compact.
  [[nodiscard]] bool has_stores() const { return replica == 0 && !is_system(); }

  // Throws kWrongRegion.
  void CheckContains(std::string_view row) const;

  // Whether writing this waits for the disk.
  [[nodiscard]] bool Syncs(const Mutation& mutation) const;
};

// Thread-safe.
class Regions {
 public:
  explicit Regions(const Cluster& cluster) : cluster_(cluster) {}

  // Takes a name or an encoded name. Throws kNotServingRegion, also if the table is disabled.
  std::shared_ptr<const Region> Find(const std::string& name);

  // As Find, but whatever the table's state. The second throws UnknownRegionException, as the
  // master does.
  [[nodiscard]] std::optional<RegionInfo> Resolve(const std::string& name) const;
  [[nodiscard]] Replica Locate(const std::string& name) const;

  // Lets go of the regions that are gone. For one thread at a time.
  void Expire();

 private:
  struct Entry {
    std::shared_ptr<const Region> region;
    std::uint64_t catalog_version = 0;
  };

  [[nodiscard]] std::optional<Replica> ResolveReplica(const std::string& name) const;
  [[nodiscard]] std::optional<Replica> ResolveEncoded(const std::string& name) const;

  const Cluster& cluster_;
  std::uint64_t expired_version_ = 0;

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> known_;
};

}  // namespace hblite::server::rpc
