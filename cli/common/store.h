// cli/common/store.h: the STORE argument of every tool: a folder, or the URL of a server or
// cluster.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hblite/connection.h"

namespace hblite::cli {

// Whether it starts with a scheme, such as hbase+zk://.
bool IsUrl(std::string_view folder_or_url);

// Without `create`, a missing or empty folder throws kNotAStore. A folder that a server holds
// throws kLocked, with the server's URL.
// For a URL, options of the engine throw kUnsupported, but for manual_maintenance without `create`,
// by which a tool only means to leave a folder as it is. A caught signal ends its waits.
Connection OpenStore(const std::string& folder_or_url, const Options& options, bool create);

// Connection::Open, whose kLocked gives the server's URL.
Connection OpenFolder(const std::string& folder, const Options& options);

// While it lives, a file in the folder gives the URL of the server that holds it. The file counts
// only while it is locked, so one that a crash leaves behind misleads nobody.
class ServingNote {
 public:
  // Does nothing for an empty `folder`, or if the file cannot be written.
  ServingNote(const std::string& folder, const std::string& bind, std::uint16_t rpc_port);
  ServingNote(const ServingNote&) = delete;
  ServingNote& operator=(const ServingNote&) = delete;
  ~ServingNote();

 private:
  std::string path_;
  int fd_ = -1;
};

}  // namespace hblite::cli
