// hblite/client.h: the same API on an HBase cluster, or on `hblite serve`. Link hblite::client.
#pragma once

#include <functional>
#include <string_view>

#include "hblite/hblite.h"

namespace hblite {

// `url` is one of these, and may end in ?key=value&key=value:
//
//   hbase+zk://HOST[:2181][,HOST...][/hbase]   ZooKeeper's servers, and HBase's node there
//   hbase+rpc://HOST[:16020][,HOST...]         masters, or since HBase 2.5 any region servers
//
// Those keys override Options::configuration; docs/cluster.md lists them. Options::warn also
// applies, and setting any other option throws kUnsupported. Throws kTimeout if no host answers,
// and kAccessDenied if the login fails.
//
// A call that waits for a server asks `interrupted` every 50 ms, on its own thread. If that gives
// true, the call throws kTimeout and may or may not have applied. The connection stays usable.
Connection Connect(std::string_view url, const Options& options = {},
                   std::function<bool()> interrupted = {});

}  // namespace hblite
