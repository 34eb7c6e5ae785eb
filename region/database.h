// region/database.h: the parts of an open store, built in order and closed in order.
#pragma once

#include <mutex>
#include <string>

#include "hblite/metrics.h"
#include "hblite/options.h"
#include "region/catalog.h"
#include "region/compactor.h"
#include "region/disk_budget.h"
#include "region/flusher.h"
#include "region/log_keeper.h"
#include "region/recovery.h"
#include "region/resumer.h"
#include "region/schema_editor.h"
#include "region/services.h"
#include "region/snapshots.h"

namespace hblite::region {

// Handles and scanners share it, so it outlives its closing.
class Database {
 public:
  Database(const std::string& folder, Options options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() { services.tasks.Stop(); }

  void Close();

  [[nodiscard]] Metrics metrics();

  Services services;
  Catalog catalog;

 private:
  Recovered recovered_;  // Here for its place in the order.

 public:
  LogKeeper log_keeper;
  Compactor compactor;
  Flusher flusher;
  Resumer resumer;
  SchemaEditor schema_editor;
  Snapshots snapshots;
  DiskBudget disk_budget;

 private:
  void CompactOverfullStores();

  std::mutex close_mutex_;
};

}  // namespace hblite::region
