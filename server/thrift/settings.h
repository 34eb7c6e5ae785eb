// server/thrift/settings.h: the configuration keys of the gateway. docs/thrift.md lists them.
#pragma once

#include <cstddef>
#include <string_view>

#include "hblite/schema.h"
#include "server/thrift/codec.h"

namespace hblite::server::thrift {

inline constexpr std::string_view kFramedKey = "hbase.regionserver.thrift.framed";
inline constexpr std::string_view kCompactKey = "hbase.regionserver.thrift.compact";
inline constexpr std::string_view kMaxFrameKey =
    "hbase.regionserver.thrift.framed.max_frame_size_in_mb";

struct GatewaySettings {
  // Throws kDoNotRetry for a bad value.
  static GatewaySettings From(const Attributes& configuration);

  Dialect dialect;
  std::size_t max_frame_bytes = std::size_t{2} << 20;
  std::size_t max_cell_bytes = std::size_t{10} << 20;  // 0 for no limit.
  Durability durability = Durability::kFsyncWal;       // Of every write that is logged.
};

}  // namespace hblite::server::thrift
