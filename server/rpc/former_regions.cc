#include "server/rpc/former_regions.h"

#include <utility>

namespace hblite::server::rpc {
namespace {

// Forgetting a name costs a client that still uses it one retry.
constexpr std::size_t kMaxNames = 20'000;

}  // namespace

void FormerRegions::NoteAll() {
  const std::lock_guard lock(mutex_);
  if (by_name_.size() >= kMaxNames) {
    // Those in use are the ones that have been looked up.
    std::erase_if(by_name_, [](const auto& entry) { return entry.second.heir.empty(); });
    if (by_name_.size() >= kMaxNames / 2) by_name_.clear();
  }
  for (const std::string& table : cluster_.admin.ListTables()) {
    UnlessDropped([&] {
      for (const RegionInfo& region : cluster_.admin.GetRegions(table)) {
        by_name_.try_emplace(wire::RegionName(region), Former{region});
      }
    });
  }
  has_any_ = true;
}

std::shared_ptr<const Region> FormerRegions::Find(const std::string& name) {
  if (!has_any_) return regions_.Find(name);
  std::unique_lock lock(mutex_);
  const auto entry = by_name_.find(name);
  std::string heir;
  if (entry != by_name_.end()) {
    Former& former = entry->second;
    const std::uint64_t version = cluster_.admin.CatalogVersion();
    if (former.heir.empty() || former.catalog_version != version) {
      former.heir = HeirOf(former.info);
      former.catalog_version = version;
    }
    heir = former.heir;
  }
  lock.unlock();
  return regions_.Find(heir.empty() ? name : heir);
}

std::string FormerRegions::HeirOf(const RegionInfo& former) const {
  std::string name;
  UnlessDropped([&] {
    const RegionInfo heir = cluster_.admin.LocateRegion(former.table, former.start_key);
    if (heir.start_key == former.start_key && heir.end_key == former.end_key) {
      name = wire::RegionName(heir);
    }
  });
  return name;
}

}  // namespace hblite::server::rpc
