// server/control/traffic.h: the faults that calls are to meet, and the log of calls made.
//
// A protocol shows each call to Admit before it serves it, and acts out the fault that it is given.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/control/request.h"

namespace hblite::server::control {

enum class FaultKind : std::uint8_t {
  kRegionMoved,
  kNotServing,
  kTooBusy,
  kScannerExpired,
  kDelay,
  kDropBefore,
  kDropAfter,
  kPartialBatch,
};

struct Fault {
  static constexpr std::int64_t kAlways = -1;

  FaultKind kind = FaultKind::kTooBusy;
  Selector calls{};
  std::int64_t count = 1;
  std::int64_t skip = 0;
  std::chrono::milliseconds delay{};
  std::set<std::string, std::less<>> rows{};  // For kPartialBatch. Empty for every second action.
  bool retriable = true;                      // For kPartialBatch.

  // Kept by Traffic.
  std::uint64_t id = 0;
  std::int64_t skipped = 0;
  std::int64_t fired = 0;
};

// What is to become of a call. A delay is over by now.
struct Admission {
  std::uint64_t request_id = 0;
  std::optional<FaultKind> fault{};
  std::vector<bool> fails{};  // With kPartialBatch: for each of Request::batch_rows.
  bool retriable = true;
};

struct LoggedRequest {
  std::uint64_t id = 0;
  std::string protocol{};
  std::string call{};
  Method method = Method::kAdmin;
  std::string table{};
  std::string row{};
  std::string stop_row{};
  std::size_t actions = 0;
  bool full_scan = false;
  std::optional<FaultKind> fault{};
  std::string error{};
};

struct RequestList {
  std::vector<LoggedRequest> requests;  // Oldest first.
  std::uint64_t dropped = 0;            // Since the log was cleared, whether chosen or not.
};

// Thread-safe.
class Traffic {
 public:
  static constexpr std::size_t kMaxFaults = 1000;
  static constexpr std::size_t kMaxRequests = 10'000;

  // Logs the request, and sleeps if it meets a delay.
  Admission Admit(const Request& request);

  // For a call that failed as a whole: the class of its exception.
  void NoteError(std::uint64_t request_id, std::string_view error);

  // Returns it with its id. Throws kIllegalArgument if it could strike no call.
  Fault AddFault(Fault fault);
  [[nodiscard]] std::vector<Fault> faults() const;
  void ClearFaults();

  // While suspended no call is delayed, so that a server can stop.
  void SuspendDelays(bool suspended);

  [[nodiscard]] RequestList requests(const Selector& selector = {}) const;
  void ClearRequests();

 private:
  Fault* Strike(const Request& request, Admission& admission);
  void Log(const Request& request, const Admission& admission);

  mutable std::mutex mutex_;  // Guards all below.
  std::vector<Fault> faults_;
  std::uint64_t last_fault_id_ = 0;
  std::condition_variable delays_ended_;
  std::uint64_t delay_era_ = 0;  // A delay ends when this moves.
  bool delays_suspended_ = false;
  std::vector<LoggedRequest> ring_;  // Each at its id less `first_id_`, modulo kMaxRequests.
  std::uint64_t first_id_ = 1;
  std::uint64_t next_id_ = 1;
};

}  // namespace hblite::server::control
