// server/rpc/scan_service.h: ClientService.Scan, and the scanners that stay open between its calls.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "server/rpc/call.h"
#include "server/rpc/former_regions.h"
#include "wire/data_codec.h"

namespace hblite::server::rpc {

// Thread-safe.
class ScanService {
 public:
  ScanService(const Cluster& cluster, FormerRegions& regions, Service& service);
  ~ScanService();

  // Closes the scanners whose leases have run out, and those that hold too much memory.
  void Expire();

  // Only while no call runs.
  void CloseAll();

 private:
  struct OpenScanner;
  struct Slot {
    std::shared_ptr<const Region> region;
    std::unique_ptr<OpenScanner> scanner;  // Null if checked out.
  };

  void Scan(const pb::ScanRequest& request, pb::ScanResponse& response, Call& call);
  void ShowToControls(const pb::ScanRequest& request, Call& call);
  std::unique_ptr<OpenScanner> Open(const pb::ScanRequest& request, pb::ScanResponse& response);
  void Fetch(OpenScanner& scanner, const pb::ScanRequest& request, pb::ScanResponse& response,
             Call& call) const;

  // A call has its scanner to itself between CheckOut, or Open, and CheckIn or Close.
  std::unique_ptr<OpenScanner> CheckOut(const pb::ScanRequest& request);
  void CheckIn(std::unique_ptr<OpenScanner> scanner);
  void Close(std::uint64_t id, bool cleanly);
  void ReleaseMemory();

  const Cluster& cluster_;
  FormerRegions& regions_;

  std::mutex mutex_;  // Guards all below.
  std::unordered_map<std::uint64_t, Slot> open_;
  std::array<std::uint64_t, 4096> closed_{};  // Recent ids, each at its remainder.
  std::uint64_t last_id_;
  std::size_t released_ = 0;  // For their memory, since that was last logged.
};

}  // namespace hblite::server::rpc
