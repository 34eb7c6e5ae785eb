// feed/moment.h: a table at one position of the feed, with the way there from an earlier one.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "feed/log_tail.h"
#include "hblite/change.h"
#include "region/region.h"

namespace hblite::feed {

struct Moment {
  struct Region {
    std::string end_key;
    region::Snapshot snapshot;
  };

  FeedPosition position{};
  std::shared_ptr<const region::TableSchema> schema{};  // Null if the table is dropped.
  std::deque<Region> regions{};

  // Since the earlier position.
  std::deque<manifest::TableEvent> events{};
  std::vector<LogSpan> logs{};
};

}  // namespace hblite::feed
