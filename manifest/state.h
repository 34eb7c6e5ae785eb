// manifest/state.h: the sum of a manifest's edits, and which files it keeps alive.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "manifest/records.h"

namespace hblite::manifest {

struct State {
  // Returns the files that no store or snapshot refers to any more.
  std::vector<std::uint64_t> Apply(const Edit& edit);

  // One edit that says it all.
  [[nodiscard]] Edit Checkpoint() const;

  std::map<std::string, NamespaceDescriptor> namespaces;
  std::map<std::uint64_t, TableRecord> tables;
  std::map<std::uint64_t, RegionRecord> regions;
  std::map<std::string, SnapshotRecord> snapshots;
  std::set<std::uint64_t> logs;
  std::map<std::string, SubscriptionRecord, std::less<>> subscriptions;
  std::map<std::uint64_t, OldLog> old_logs;
  std::uint32_t switches_off = 0;
  HighWater high_water;

  // For each file, the sum of the shares that refer to it. Well below the file's size, some of
  // it is dead.
  std::map<std::uint64_t, std::uint64_t> files;

  // For each store of a living table, the whole size of the files that it has a share in.
  std::multiset<std::uint64_t> store_bytes;
};

}  // namespace hblite::manifest
