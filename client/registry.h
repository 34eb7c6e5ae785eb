// client/registry.h: the first step into a cluster, through ZooKeeper or through HBase's servers.
#pragma once

#include "client/channel.h"

namespace hblite::client {

enum class Role { kMaster, kMeta };

// Asks the hosts of the URL in turn, and throws the first one's error if none can say.
Address AskRegistry(const Context& context, Channels& channels, Role role, const Retry& retry);

}  // namespace hblite::client
