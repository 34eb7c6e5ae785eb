#include "server/control/traffic.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hblite/error.h"
#include "server/net/dispatcher.h"

namespace hblite::server::control {
namespace {

constexpr std::size_t kMaxLoggedBytes = 256;

bool CanStrike(FaultKind kind, Method method) {
  switch (kind) {
    case FaultKind::kScannerExpired:
      return method == Method::kNext;
    case FaultKind::kPartialBatch:
      return method == Method::kMulti;
    case FaultKind::kRegionMoved:
    case FaultKind::kNotServing:
    case FaultKind::kTooBusy:
      return method != Method::kAdmin;
    default:
      return true;
  }
}

// Empty if the fault would fail none of them.
std::vector<bool> FailingActions(const Fault& fault, const std::vector<std::string_view>& rows) {
  std::vector<bool> fails(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    fails[i] = fault.rows.empty() ? i % 2 == 1 : fault.rows.contains(rows[i]);
  }
  if (std::ranges::find(fails, true) == fails.end()) fails.clear();
  return fails;
}

}  // namespace

Admission Traffic::Admit(const Request& request) {
  std::unique_lock lock(mutex_);
  Admission admission{.request_id = next_id_++};
  const Fault* fault = Strike(request, admission);
  Log(request, admission);
  if (admission.fault == FaultKind::kDelay && !delays_suspended_) {
    const auto end = std::chrono::steady_clock::now() + fault->delay;
    const std::uint64_t era = delay_era_;
    net::WillWait();
    delays_ended_.wait_until(lock, end, [&] { return delay_era_ != era; });
  }
  return admission;
}

Fault* Traffic::Strike(const Request& request, Admission& admission) {
  for (Fault& fault : faults_) {
    if (fault.fired == fault.count || !CanStrike(fault.kind, request.method) ||
        !fault.calls.Matches(request.table, request.method)) {
      continue;
    }
    std::vector<bool> fails;
    if (fault.kind == FaultKind::kPartialBatch) {
      fails = FailingActions(fault, request.batch_rows);
      if (fails.empty()) continue;
    }
    if (fault.skipped < fault.skip) {
      ++fault.skipped;
      continue;
    }
    ++fault.fired;
    admission.fault = fault.kind;
    admission.fails = std::move(fails);
    admission.retriable = fault.retriable;
    return &fault;
  }
  return nullptr;
}

// An entry is written over in place, so that its strings need no new memory.
void Traffic::Log(const Request& request, const Admission& admission) {
  const std::size_t slot = (admission.request_id - first_id_) % kMaxRequests;
  LoggedRequest& entry = slot < ring_.size() ? ring_[slot] : ring_.emplace_back();
  const std::string_view row = request.batch_rows.empty() ? request.row : request.batch_rows[0];
  entry.id = admission.request_id;
  entry.protocol = request.protocol;
  entry.call = request.call.substr(0, kMaxLoggedBytes);
  entry.method = request.method;
  entry.table = request.table.substr(0, kMaxLoggedBytes);
  entry.row = row.substr(0, kMaxLoggedBytes);
  entry.stop_row = request.stop_row.substr(0, kMaxLoggedBytes);
  entry.actions = request.method == Method::kMulti ? request.batch_rows.size() : 1;
  entry.full_scan = request.method == Method::kScan && row.empty() && request.stop_row.empty() &&
                    !request.has_limit;
  entry.fault = admission.fault;
  entry.error.clear();
}

void Traffic::NoteError(std::uint64_t request_id, std::string_view error) {
  const std::lock_guard lock(mutex_);
  if (request_id < first_id_ || next_id_ - request_id > kMaxRequests) return;
  ring_[(request_id - first_id_) % kMaxRequests].error = error;
}

Fault Traffic::AddFault(Fault fault) {
  const auto refuse = [](const std::string& why) { throw Error(ErrorCode::kIllegalArgument, why); };
  if (fault.count < 1 && fault.count != Fault::kAlways) {
    refuse("A fault's count must be positive, or -1 for every call");
  }
  if (fault.calls.method && !CanStrike(fault.kind, *fault.calls.method)) {
    refuse(fault.kind == FaultKind::kScannerExpired ? "A scanner can expire only at method 'next'"
           : fault.kind == FaultKind::kPartialBatch ? "Only method 'multi' can fail in part"
                                                    : "Method 'admin' has no region to fail");
  }
  if (fault.calls.method == Method::kAdmin && fault.calls.table) {
    refuse("Method 'admin' has no table");
  }
  const std::lock_guard lock(mutex_);
  if (faults_.size() == kMaxFaults) {
    refuse(fmt::format("There are {} faults already; remove them first", kMaxFaults));
  }
  fault.id = ++last_fault_id_;
  return faults_.emplace_back(std::move(fault));
}

std::vector<Fault> Traffic::faults() const {
  const std::lock_guard lock(mutex_);
  return faults_;
}

void Traffic::ClearFaults() {
  const std::lock_guard lock(mutex_);
  faults_.clear();
  ++delay_era_;
  delays_ended_.notify_all();
}

void Traffic::SuspendDelays(bool suspended) {
  const std::lock_guard lock(mutex_);
  delays_suspended_ = suspended;
  if (suspended) ++delay_era_;
  delays_ended_.notify_all();
}

RequestList Traffic::requests(const Selector& selector) const {
  const std::lock_guard lock(mutex_);
  const std::uint64_t logged = next_id_ - first_id_;
  RequestList list{{}, logged - std::min<std::uint64_t>(logged, kMaxRequests)};
  for (std::uint64_t i = list.dropped; i < logged; ++i) {
    const LoggedRequest& entry = ring_[i % kMaxRequests];
    if (selector.Matches(entry.table, entry.method)) list.requests.push_back(entry);
  }
  return list;
}

void Traffic::ClearRequests() {
  const std::lock_guard lock(mutex_);
  first_id_ = next_id_;
}

}  // namespace hblite::server::control
