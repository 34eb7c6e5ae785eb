// server/zookeeper/zookeeper_session.h: as much of ZooKeeper as HBase's clients use to find us.
//
// The tree is read-only and is worked out for each request. Watches are accepted and never fire.
#pragma once

#include <memory>

#include "server/cluster.h"
#include "server/net/session.h"

namespace hblite::server::zookeeper {

std::unique_ptr<net::Session> NewSession(const Cluster& cluster);

}  // namespace hblite::server::zookeeper
