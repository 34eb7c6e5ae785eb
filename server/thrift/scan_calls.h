// server/thrift/scan_calls.h: the Thrift methods that open, read and close scanners.
//
// As in HBase, a scanner belongs to no connection, and touches its table only when it is first
// read. So a missing table or family is reported then, and not by the call that opens it.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "hblite/query.h"
#include "server/thrift/call.h"
#include "server/thrift/gateway.h"

namespace hblite::server::thrift {

// Thread-safe.
class ScanCalls {
 public:
  ScanCalls(const Cluster& cluster, Methods& methods);

  void Expire();
  void DropAll();

 private:
  class OpenScan;

  struct Lease {
    std::shared_ptr<OpenScan> scan;
    std::chrono::milliseconds renewed;
  };

  std::int32_t Open(const std::string& table, Scan scan, bool sort_columns);
  RowList Read(std::int32_t id, std::int32_t rows, Call& call);
  void Close(std::int32_t id);
  void ReleaseMemory();

  // Renews its lease. Throws IllegalArgument if it has none.
  std::shared_ptr<OpenScan> Find(std::int32_t id);
  [[nodiscard]] bool HasLapsed(const Lease& lease, std::chrono::milliseconds now) const;

  const Cluster& cluster_;

  std::mutex mutex_;  // Guards all below. Never held while a scanner is read or closed.
  std::unordered_map<std::int32_t, Lease> leases_;
  std::uint32_t opened_ = 0;
};

}  // namespace hblite::server::thrift
