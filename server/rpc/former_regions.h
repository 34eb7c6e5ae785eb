// server/rpc/former_regions.h: lets the regions that clients have cached outlive a reset.
//
// A table that is restored or made again has new regions. A client would find them after a failed
// call and a pause of 100 ms, in every test. So an old name is taken to mean the region that now
// has the same table and bounds, if there is one.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "server/rpc/regions.h"

namespace hblite::server::rpc {

// Thread-safe.
class FormerRegions {
 public:
  FormerRegions(const Cluster& cluster, Regions& regions) : cluster_(cluster), regions_(regions) {}

  // Before the regions of all tables are replaced.
  void NoteAll();

  // As Regions::Find, but it also takes a former name.
  std::shared_ptr<const Region> Find(const std::string& name);

 private:
  struct Former {
    RegionInfo info;
    std::string heir{};                 // Its name, or empty for none,
    std::uint64_t catalog_version = 0;  // as of this.
  };

  [[nodiscard]] std::string HeirOf(const RegionInfo& former) const;

  const Cluster& cluster_;
  Regions& regions_;
  std::atomic<bool> has_any_ = false;
  std::mutex mutex_;  // Guards `by_name_`.
  std::unordered_map<std::string, Former> by_name_;
};

}  // namespace hblite::server::rpc
