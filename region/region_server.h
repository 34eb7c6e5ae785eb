// region/region_server.h: the parts that keep the regions of a store, in the order that they start.
#pragma once

#include <string>
#include <utility>

#include "hblite/options.h"
#include "region/catalog.h"
#include "region/compactor.h"
#include "region/flusher.h"
#include "region/log_keeper.h"
#include "region/recovery.h"
#include "region/resumer.h"
#include "region/services.h"

namespace hblite::region {

// Its owner gives `services` a follower before any work starts, and stops its tasks at the end.
struct RegionServer {
  RegionServer(const std::string& folder, Options options, Compactor::Splitter split)
      : services(folder, std::move(options)), compactor(services, catalog, std::move(split)) {}

  Services services;
  Catalog catalog;
  Recovered recovered = Recover(services, catalog);
  LogKeeper log_keeper{services, recovered.segment_number};
  Compactor compactor;
  Flusher flusher{services, log_keeper, compactor};
  Resumer resumer{services, log_keeper, flusher, compactor};
};

}  // namespace hblite::region
