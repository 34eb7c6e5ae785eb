#include "hblite/change.h"

#include <fmt/core.h>

#include <cinttypes>
#include <cstdio>

#include "hblite/bytes.h"
#include "hblite/error.h"

namespace hblite {

std::string FeedPosition::ToString() const {
  return fmt::format("{:016x}:{}:{}", timeline, sequence, time);
}

FeedPosition FeedPosition::Parse(std::string_view text) {
  FeedPosition position;
  // A number that does not fit fails the round trip.
  const int fields = std::sscanf(std::string(text).c_str(), "%" SCNx64 ":%" SCNu64 ":%" SCNd64,
                                 &position.timeline, &position.sequence, &position.time);
  if (fields == 3 && position.ToString() == text) return position;
  throw Error(ErrorCode::kIllegalArgument,
              "'" + Bytes::ToStringBinary(text.substr(0, 80)) + "' is not a position of the feed");
}

}  // namespace hblite
