// cli/store.h: the STORE argument of every tool: a folder, or the URL of a server or cluster.
#pragma once

#include <string>
#include <string_view>

#include "hblite/connection.h"

namespace hblite::cli {

// Whether it starts with a scheme, such as hbase+zk://.
bool IsUrl(std::string_view folder_or_url);

// Without `create`, a missing or empty folder throws kNotAStore. A folder that a server holds
// throws kLocked, with the server's URL. For a URL, Options::manual_maintenance is left out.
Connection OpenStore(const std::string& folder_or_url, const Options& options, bool create);

}  // namespace hblite::cli
