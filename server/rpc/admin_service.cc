#include "server/rpc/admin_service.h"

#include <algorithm>

#include "hblite/bytes.h"
#include "server/net/dispatcher.h"

namespace hblite::server::rpc {
namespace {

constexpr std::size_t kMaxLongCompactions = 64;

pb::CompactionState StateOf(const Region& region, const RegionMetrics& metrics) {
  if (!region.has_stores()) return pb::NONE;
  if (region.major_compactions > 0 || metrics.major_compacting) return pb::MAJOR;
  return metrics.compacting ? pb::MINOR : pb::NONE;
}

RegionMetrics MetricsOf(const Admin& admin, const Region& region) {
  if (region.is_system()) return {.info = region.info, .stores = {}};
  std::optional<RegionMetrics> metrics = admin.FindRegionMetrics(region.info.id);
  if (!metrics) throw Error(ErrorCode::kNotServingRegion, "The region has just been closed");
  return *std::move(metrics);
}

// Visits each replica of each region being served: of `table`, or if that is empty of all.
void VisitOnline(const Admin& admin, const std::string& table,
                 const std::function<void(const RegionMetrics&, int replica)>& visit) {
  for (const std::string& name : table.empty() ? admin.ListTables() : std::vector{table}) {
    UnlessDropped([&] {
      if (wire::IsSystemTable(name) || !admin.IsTableEnabled(name)) return;
      const int replicas = ReplicasOf(admin.DescribeTable(name));
      for (const RegionMetrics& metrics : admin.GetRegionMetrics(name)) {
        for (int replica = 0; replica < replicas; ++replica) visit(metrics, replica);
      }
    });
  }
  for (const std::string_view system : wire::kSystemTables) {
    if (table.empty() || table == system)
      visit({.info = wire::SystemRegion(system), .stores = {}}, 0);
  }
}

StoreSelection SelectionOf(const Region& region, const auto& request) {
  StoreSelection stores{.region_id = region.info.id};
  if (request.has_family()) stores.families.push_back(request.family());
  return stores;
}

pb::RegionLoad LoadOf(const Region& region, const RegionMetrics& metrics) {
  StoreMetrics sum;
  for (const StoreMetrics& store : metrics.stores) {
    sum.files += store.files;
    sum.file_bytes += store.file_bytes;
    sum.memstore_bytes += store.memstore_bytes;
  }
  pb::RegionLoad load;
  load.mutable_region_specifier()->set_type(pb::RegionSpecifier::REGION_NAME);
  load.mutable_region_specifier()->set_value(region.name);
  load.set_stores(static_cast<std::uint32_t>(metrics.stores.size()));
  load.set_storefiles(static_cast<std::uint32_t>(sum.files));
  load.set_storefile_size_mb(wire::Mebibytes(sum.file_bytes));
  load.set_mem_store_size_mb(wire::Mebibytes(sum.memstore_bytes));
  load.set_read_requests_count(region.reads);
  load.set_write_requests_count(region.writes);
  load.set_data_locality(1);
  load.set_last_major_compaction_ts(static_cast<std::uint64_t>(metrics.last_major_compaction));
  load.set_region_size_mb(wire::Mebibytes(sum.file_bytes + sum.memstore_bytes));
  load.set_compaction_state(StateOf(region, metrics));
  return load;
}

}  // namespace

void AddRegionLoads(const Cluster& cluster, Regions& regions, const std::string& table,
                    google::protobuf::RepeatedPtrField<pb::RegionLoad>& loads) {
  VisitOnline(cluster.admin, table, [&](const RegionMetrics& metrics, int replica) {
    const std::string name = wire::RegionName(metrics.info, replica);
    UnlessDropped([&] { loads.Add(LoadOf(*regions.Find(name), metrics)); });
  });
}

AdminService::AdminService(const Cluster& cluster, Regions& regions, Service& service)
    : cluster_(cluster), regions_(regions) {
  service.Add("GetRegionInfo", this, &AdminService::GetRegionInfo);
  service.Add("GetOnlineRegion", this, &AdminService::GetOnlineRegion);
  service.Add("GetRegionLoad", this, &AdminService::GetRegionLoad);
  service.Add("GetStoreFile", this, &AdminService::GetStoreFile);
  service.Add("FlushRegion", this, &AdminService::FlushRegion);
  service.Add("CompactRegion", this, &AdminService::CompactRegion);
  service.Add("CompactionSwitch", this, &AdminService::CompactionSwitch);
}

void AdminService::GetRegionInfo(const pb::GetRegionInfoRequest& request,
                                 pb::GetRegionInfoResponse& response) {
  const std::shared_ptr<const Region> region = regions_.Find(request.region().value());
  *response.mutable_region_info() = wire::EncodeRegion(region->info, region->replica);
  response.set_compaction_state(StateOf(*region, MetricsOf(cluster_.admin, *region)));
}

void AdminService::GetOnlineRegion(const pb::EmptyMsg& /*request*/,
                                   pb::GetOnlineRegionResponse& response) {
  VisitOnline(cluster_.admin, {}, [&](const RegionMetrics& metrics, int replica) {
    *response.add_region_info() = wire::EncodeRegion(metrics.info, replica);
  });
}

void AdminService::GetRegionLoad(const pb::GetRegionLoadRequest& request,
                                 pb::GetRegionLoadResponse& response) {
  AddRegionLoads(cluster_, regions_,
                 request.has_table_name() ? wire::DecodeTableName(request.table_name()) : "",
                 *response.mutable_region_loads());
}

void AdminService::GetStoreFile(const pb::GetStoreFileRequest& request,
                                pb::GetStoreFileResponse& response) {
  const std::vector<StoreMetrics> stores =
      MetricsOf(cluster_.admin, *regions_.Find(request.region().value())).stores;
  for (const std::string& family : request.family()) {
    if (std::ranges::count(stores, family, &StoreMetrics::family) == 0) {
      throw Error(ErrorCode::kNoSuchColumnFamily,
                  "No column family " + Bytes::ToStringBinary(family));
    }
  }
  for (const StoreMetrics& store : stores) {
    if (request.family().empty() || std::ranges::count(request.family(), store.family) > 0) {
      for (const std::string& name : store.file_names) response.add_store_file(name);
    }
  }
}

void AdminService::FlushRegion(const pb::FlushRegionRequest& request,
                               pb::FlushRegionResponse& response) {
  net::WillWait();
  const std::shared_ptr<const Region> region = regions_.Find(request.region().value());
  if (region->has_stores()) cluster_.admin.Flush(region->info.table, SelectionOf(*region, request));
  response.set_last_flush_time(static_cast<std::uint64_t>(cluster_.clock->WallMillis()));
  response.set_flushed(region->has_stores());
}

// HBase replies at once and compacts later. We reply when it is done, so that a test need not poll,
// unless that would cost the client its call.
void AdminService::CompactRegion(const pb::CompactRegionRequest& request,
                                 pb::EmptyMsg& /*response*/, Call& call) {
  net::WillWait();
  const std::shared_ptr<const Region> region = regions_.Find(request.region().value());
  if (!region->has_stores()) return;
  std::future<void> compaction = std::async(
      std::launch::async,
      [this, region, major = request.major(), stores = SelectionOf(*region, request)] {
        if (!major) return cluster_.admin.Compact(region->info.table, stores);
        ++region->major_compactions;
        const std::shared_ptr<void> done(nullptr, [&](void*) { --region->major_compactions; });
        cluster_.admin.MajorCompact(region->info.table, stores);
      });
  if (compaction.wait_for(call.timeout / 2) != std::future_status::ready) {
    const std::lock_guard lock(mutex_);
    if (compactions_.size() < kMaxLongCompactions) {
      compactions_.push_back(std::move(compaction));
      return;
    }
  }
  compaction.get();
}

void AdminService::CompactionSwitch(const pb::CompactionSwitchRequest& request,
                                    pb::CompactionSwitchResponse& response) {
  response.set_prev_state(cluster_.admin.SetSwitch(Switch::kCompaction, request.enabled()));
}

void AdminService::CollectCompactions() {
  const std::lock_guard lock(mutex_);
  compactions_.remove_if([&](std::future<void>& compaction) {
    if (compaction.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    try {
      compaction.get();
    } catch (const std::exception& failure) {
      cluster_.log(std::string("A compaction failed: ") + failure.what());
    }
    return true;
  });
}

}  // namespace hblite::server::rpc
