// server/thrift/gateway.h: everything behind the Thrift port.
//
// HBase's gateway is a client of the cluster in a process of its own. This one calls the store
// directly, and gives the answers that the two would have given together.
#pragma once

#include <memory>

#include "hblite/schema.h"
#include "server/net/session.h"

namespace hblite::server {
struct Cluster;
namespace rpc {
class Regions;
}  // namespace rpc
}  // namespace hblite::server

namespace hblite::server::thrift {

// Thread-safe.
class Gateway {
 public:
  // Throws what the constructor would for a bad value.
  static void Check(const Attributes& configuration);

  Gateway(const Cluster& cluster, rpc::Regions& regions, const Attributes& configuration);
  ~Gateway();

  // It must not outlive the gateway.
  [[nodiscard]] std::unique_ptr<net::Session> NewSession() const;

  // Closes the scanners that have had their time; or all of them.
  void Expire();
  void DropScanners();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace hblite::server::thrift
