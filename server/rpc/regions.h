// server/rpc/regions.h: the regions that are being served, by the names that clients send.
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

struct Region {
  RegionInfo info;
  std::string name;
  Table table;
  Durability durability = Durability::kUseDefault;  // The table's.
  mutable std::atomic<std::uint64_t> reads = 0;
  mutable std::atomic<std::uint64_t> writes = 0;
  mutable std::atomic<int> major_compactions = 0;  // Those that clients asked for, now running.

  [[nodiscard]] bool is_meta() const { return info.table == wire::kMetaTable; }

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

  // As Find, but whatever the table's state.
  [[nodiscard]] std::optional<RegionInfo> Resolve(const std::string& name) const;

  // To be called after any change to a table, and before its reply.
  void Forget(std::string_view table);

 private:
  const Cluster& cluster_;

  std::mutex mutex_;  // Guards all below.
  std::unordered_map<std::string, std::shared_ptr<const Region>> known_;
  std::uint64_t changes_ = 0;  // Tells a lookup that Forget has overtaken it.
};

}  // namespace hblite::server::rpc
