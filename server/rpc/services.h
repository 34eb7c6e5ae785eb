// server/rpc/services.h: everything behind the RPC port.
#pragma once

#include "server/rpc/admin_service.h"
#include "server/rpc/cluster_service.h"
#include "server/rpc/ddl_service.h"
#include "server/rpc/feed_service.h"
#include "server/rpc/listing_service.h"
#include "server/rpc/row_service.h"
#include "server/rpc/scan_service.h"
#include "server/rpc/slow_log.h"
#include "server/rpc/snapshot_service.h"

namespace hblite::server::rpc {

class Services {
 public:
  explicit Services(const Cluster& cluster)
      : regions_(cluster),
        former_regions_(cluster, regions_),
        nonces_(cluster),
        rows_(cluster, former_regions_, nonces_, table_["ClientService"]),
        scans_(cluster, former_regions_, table_["ClientService"]),
        admin_(cluster, regions_, table_["AdminService"]),
        procedures_(cluster, nonces_, table_["MasterService"]),
        ddl_(cluster, regions_, procedures_, table_["MasterService"], table_["AdminService"]),
        snapshots_(cluster, procedures_, table_["MasterService"]),
        feed_(cluster, table_["MasterService"]),
        listings_(cluster, table_["MasterService"]),
        cluster_(cluster, regions_, table_["ClientMetaService"], table_["MasterService"]),
        slow_log_(cluster, table_["ClientService"], table_["AdminService"]) {}

  [[nodiscard]] const ServiceTable& methods() const { return table_; }
  [[nodiscard]] Regions& regions() { return regions_; }
  [[nodiscard]] FormerRegions& former_regions() { return former_regions_; }

  void DropScanners() {
    scans_.CloseAll();
    feed_.CloseAll();
  }

  // Lets go of what has had its time.
  void Expire() {
    regions_.Expire();
    scans_.Expire();
    feed_.Expire();
    nonces_.Expire();
    admin_.CollectCompactions();
  }

 private:
  ServiceTable table_;
  Regions regions_;
  FormerRegions former_regions_;
  Nonces nonces_;
  RowService rows_;
  ScanService scans_;
  AdminService admin_;
  Procedures procedures_;
  DdlService ddl_;
  SnapshotService snapshots_;
  FeedService feed_;
  ListingService listings_;
  ClusterService cluster_;
  SlowLog slow_log_;
};

}  // namespace hblite::server::rpc
