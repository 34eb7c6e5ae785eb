#include "server/rpc/interceptor.h"

#include <fmt/core.h>

#include <map>
#include <utility>

namespace hblite::server::rpc {
namespace {

using control::FaultKind;

constexpr wire::JavaClass kRegionMoved{"org.apache.hadoop.hbase.exceptions.RegionMovedException",
                                       false};
constexpr std::string_view kCause = "a fault that was set through hblite's controls";

control::Admission Admit(const Cluster& cluster, Call& call, control::Request& request) {
  request.protocol = "rpc";
  request.call = call.method;
  control::Admission admission = cluster.traffic->Admit(request);
  call.request_id = admission.request_id;
  if (admission.fault == FaultKind::kDropBefore || admission.fault == FaultKind::kDropAfter) {
    call.drops_connection = true;
  }
  if (admission.fault == FaultKind::kDropBefore) {
    throw Error(ErrorCode::kDoNotRetry, fmt::format("The call is dropped: {}", kCause));
  }
  return admission;
}

void ThrowIfRefused(const Cluster& cluster, std::optional<FaultKind> fault) {
  if (fault == FaultKind::kRegionMoved) {
    // Java parses the new place out of this text.
    throw wire::JavaException(
        kRegionMoved,
        fmt::format("Region moved to: hostname={} port={} startCode={}. As of locationSeqNum=1.",
                    cluster.server.host_name(), cluster.server.port(),
                    cluster.server.start_code()));
  }
  if (fault == FaultKind::kNotServing) {
    throw Error(ErrorCode::kNotServingRegion, fmt::format("The region is not online: {}", kCause));
  }
  if (fault == FaultKind::kTooBusy) {
    throw Error(ErrorCode::kRegionTooBusy, fmt::format("The region is too busy: {}", kCause));
  }
  if (fault == FaultKind::kScannerExpired) {
    throw wire::JavaException(wire::kUnknownScanner,
                              fmt::format("The scanner's lease has expired: {}", kCause));
  }
}

std::string_view RowOf(const pb::Action& action) {
  if (action.has_get()) return action.get().row();
  return action.has_mutation() ? action.mutation().row() : action.service_call().row();
}

}  // namespace

std::string_view TableIn(std::string_view region_name) {
  return region_name.substr(0, region_name.find(','));
}

void Intercept(const Cluster& cluster, Call& call, control::Request request) {
  if (cluster.traffic != nullptr) ThrowIfRefused(cluster, Admit(cluster, call, request).fault);
}

BatchInterceptor::BatchInterceptor(const Cluster& cluster, Call& call,
                                   const pb::MultiRequest& request)
    : cluster_(cluster) {
  if (cluster.traffic == nullptr) return;
  std::vector<control::Request> requests;
  std::map<std::string_view, std::size_t> indexes;
  for (const pb::RegionAction& group : request.regionaction()) {
    const std::string_view table = TableIn(group.region().value());
    const auto [entry, is_new] = indexes.try_emplace(table, requests.size());
    if (is_new) requests.push_back({.method = control::Method::kMulti, .table = table});
    std::vector<std::string_view>& rows = requests[entry->second].batch_rows;
    groups_.push_back({entry->second, rows.size()});
    for (const pb::Action& action : group.action()) rows.push_back(RowOf(action));
  }
  for (control::Request& part : requests) admissions_.push_back(Admit(cluster, call, part));
}

void BatchInterceptor::CheckGroup(int group) const {
  if (!groups_.empty()) ThrowIfRefused(cluster_, admissions_[groups_[group].admission].fault);
}

void BatchInterceptor::CheckAction(int group, int action) const {
  if (groups_.empty()) return;
  const control::Admission& admission = admissions_[groups_[group].admission];
  if (admission.fails.empty() || !admission.fails[groups_[group].first_action + action]) return;
  throw Error(admission.retriable ? ErrorCode::kRegionTooBusy : ErrorCode::kDoNotRetry,
              fmt::format("The action has failed: {}", kCause));
}

}  // namespace hblite::server::rpc
