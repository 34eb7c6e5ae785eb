// master/database.h: a whole open store: the regions, and what looks after them.
#pragma once

#include <mutex>
#include <string>

#include "feed/subscriptions.h"
#include "hazards/hazard_log.h"
#include "hblite/metrics.h"
#include "master/disk_budget.h"
#include "master/namespaces.h"
#include "master/region_editor.h"
#include "master/snapshots.h"
#include "master/table_editor.h"

namespace hblite::master {

// Handles and scanners share it, so it outlives its closing.
class Database : public region::RegionServer {
 public:
  Database(const std::string& folder, Options options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() { services.tasks.Stop(); }

  void Close();

  [[nodiscard]] Metrics metrics();

  hazards::HazardLog hazards{services.options.warn};
  feed::Subscriptions subscriptions{*this};
  CatalogEditor editor{*this, subscriptions};
  Namespaces namespaces{*this, editor};
  TableEditor table_editor{*this, editor, namespaces};
  RegionEditor region_editor{*this, editor};
  Snapshots snapshots{*this, editor, table_editor};
  DiskBudget disk_budget{*this, editor, region_editor, snapshots};

 private:
  void CompactOverfullStores();

  std::mutex close_mutex_;
};

}  // namespace hblite::master
