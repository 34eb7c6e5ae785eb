#include "server/thrift/gateway.h"

#include <limits>

#include "model/attribute.h"
#include "server/thrift/admin_calls.h"
#include "server/thrift/row_calls.h"
#include "server/thrift/scan_calls.h"
#include "server/thrift/thrift_session.h"

namespace hblite::server::thrift {

GatewaySettings GatewaySettings::From(const Attributes& configuration) {
  const auto flag = [&](std::string_view key, bool otherwise) {
    const auto found = configuration.find(key);
    return found == configuration.end() ? otherwise : ParseBoolean(key, found->second);
  };
  const auto size = [&](std::string_view key, std::size_t& bytes, int shift, std::int64_t min) {
    const auto found = configuration.find(key);
    if (found == configuration.end()) return;
    const std::int64_t max = std::numeric_limits<int>::max() >> shift;
    const std::int64_t given = ParseInteger(key, found->second, min, max);
    bytes = static_cast<std::size_t>(std::max<std::int64_t>(given, 0)) << shift;
  };

  GatewaySettings settings;
  settings.dialect = {.framed = flag(kFramedKey, false), .compact = flag(kCompactKey, false)};
  size(kMaxFrameKey, settings.max_frame_bytes, 20, 1);
  size("hbase.client.keyvalue.maxsize", settings.max_cell_bytes, 0,
       std::numeric_limits<int>::min());
  if (!flag("hblite.thrift.fsync", true)) settings.durability = Durability::kSyncWal;
  return settings;
}

struct Gateway::Parts {
  Parts(const Cluster& cluster, rpc::Regions& regions, const Attributes& configuration)
      : cluster(cluster),
        settings(GatewaySettings::From(configuration)),
        admin(cluster, regions, methods),
        rows(cluster, settings, methods),
        scans(cluster, methods) {}

  const Cluster& cluster;
  const GatewaySettings settings;
  Methods methods;
  AdminCalls admin;
  RowCalls rows;
  ScanCalls scans;
};

void Gateway::Check(const Attributes& configuration) { GatewaySettings::From(configuration); }

Gateway::Gateway(const Cluster& cluster, rpc::Regions& regions, const Attributes& configuration)
    : parts_(std::make_unique<Parts>(cluster, regions, configuration)) {}

Gateway::~Gateway() = default;

std::unique_ptr<net::Session> Gateway::NewSession() const {
  return thrift::NewSession(parts_->cluster, parts_->settings, parts_->methods);
}

void Gateway::Expire() { parts_->scans.Expire(); }

void Gateway::DropScanners() { parts_->scans.DropAll(); }

}  // namespace hblite::server::thrift
