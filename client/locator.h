// client/locator.h: which server has the master, hbase:meta or a row, and the cache of that.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "client/channel.h"
#include "hblite/row.h"
#include "hblite/schema.h"

namespace hblite::client {

struct Location {
  RegionInfo region;
  std::uint64_t hbase_id = 0;  // Its creation time, which other regions may share.
  Address server;              // Without a port if the region is not open.
};

using LocationPointer = std::shared_ptr<const Location>;

[[noreturn]] void ThrowMissing(std::string_view table);
[[noreturn]] void ThrowDisabled(std::string_view table);

// Thread-safe. Each call is one try: it throws a Failure while the cluster is in flux.
class Locator {
 public:
  Locator(const Context& context, Channels& channels) : context_(context), channels_(channels) {}

  Address Master(const Retry& retry);
  void ForgetMaster();

  // The region that holds `row`; or with `before` the one that holds the keys just below it, or
  // for an empty row the last. Throws kTableNotFound or kTableNotEnabled.
  LocationPointer Locate(const std::string& table, std::string_view row, const Retry& retry,
                         bool before = false);

  // The same from hbase:meta itself, also for a table that is disabled.
  LocationPointer LookUp(const std::string& table, std::string_view row, const Retry& retry,
                         bool before = false);

  // Forgets the location, if the failure casts doubt on it.
  void Doubt(const LocationPointer& location, const Failure& failure);
  void ForgetTable(const std::string& table);

  // These two go to hbase:meta each time. The regions are in key order, and with an empty `table`
  // those of all tables.
  std::vector<Location> List(const std::string& table, const Retry& retry);
  enum class State { kMissing, kEnabled, kDisabled, kChanging };
  State StateOf(const std::string& table, const Retry& retry);

 private:
  LocationPointer FindCached(const std::string& table, std::string_view row, bool before);
  void Cache(const LocationPointer& location);
  LocationPointer LocateMeta(const Retry& retry);
  std::vector<Row> ReadMeta(const Scan& scan, const Retry& retry);

  const Context& context_;
  Channels& channels_;

  std::shared_mutex mutex_;  // Guards all below.
  std::optional<Address> master_;
  std::map<std::string, std::map<std::string, LocationPointer, std::less<>>> tables_;  // By start.
};

}  // namespace hblite::client
