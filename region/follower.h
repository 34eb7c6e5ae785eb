// region/follower.h: what the change feed must hear from the regions. feed/subscriptions.h is it.
#pragma once

#include <functional>
#include <shared_mutex>
#include <string_view>

#include "manifest/records.h"
#include "region/region.h"

namespace hblite::region {

class Follower {
 public:
  virtual ~Follower() = default;

  // Whether every write to the table has to be logged.
  [[nodiscard]] virtual bool Follows(std::string_view table) const = 0;

  // Before a flush or a compaction makes its `change`, which it does under the lock returned. For
  // a compaction of a region that is retired meanwhile, it throws kNotServingRegion.
  virtual std::shared_lock<std::shared_mutex> BeforeInstall(
      const Region& region, const std::function<void(Stores&)>& change) = 0;

  // Flushed segments have become old logs, which only it removes.
  virtual void DropOldLogs() = 0;

  // May add to an edit that gives up the log. Under the manifest's lock.
  virtual void BeforeLogIsLost(manifest::Edit& edit) = 0;
};

}  // namespace hblite::region
