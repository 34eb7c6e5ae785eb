#include "server/rpc/slow_log.h"

#include "hblite/bytes.h"

namespace hblite::server::rpc {
namespace {

using Payload = pb::SlowLogPayload;
using Query = pb::SlowLogResponseRequest;

// A Get, a Mutate and the Scan that opens a scanner name their region in the same field.
std::string RegionOf(const std::string& method, std::string_view request) {
  pb::GetRegionInfoRequest message;
  if (method == "Multi" ||
      !message.ParsePartialFromArray(request.data(), static_cast<int>(request.size()))) {
    return {};
  }
  return Bytes::ToStringBinary(message.region().value());
}

bool Matches(const Query& query, const Payload& call) {
  const auto other = query.log_type() == Query::LARGE_LOG ? Payload::SLOW_LOG : Payload::LARGE_LOG;
  if (call.type() == other) return false;
  int given = 0;
  int met = 0;
  const auto test = [&](const std::string& filter, bool holds) {
    given += static_cast<int>(!filter.empty());
    met += static_cast<int>(!filter.empty() && holds);
  };
  test(query.region_name(), call.region_name() == query.region_name());
  test(query.table_name(), call.region_name().starts_with(query.table_name()));
  return met == given || (met > 0 && query.filter_by_operator() == Query::OR);
}

}  // namespace

SlowLog::SlowLog(const Cluster& cluster, Service& watched, Service& admin) : cluster_(cluster) {
  admin.Add("GetLogEntries", this, &SlowLog::GetEntries);
  admin.Add("ClearSlowLogsResponses", this, &SlowLog::Clear);
  if (!cluster.settings.keeps_slow_log) return;
  watched.Wrap([this](const std::string& name, Service::Method method) {
    return
        [this, name, method = std::move(method)](Call& call) { return Time(name, method, call); };
  });
}

net::Reply SlowLog::Time(const std::string& name, const Service::Method& method, Call& call) {
  const Settings& settings = cluster_.settings;
  const std::chrono::nanoseconds start = cluster_.clock->Monotonic();
  net::Reply reply = method(call);
  const std::int64_t took = (cluster_.clock->Monotonic() - start) / std::chrono::milliseconds(1);
  const auto bytes = static_cast<std::int64_t>(reply.head.size() + reply.body.size());
  const bool slow = settings.slow_call_ms >= 0 && took > settings.slow_call_ms;
  const bool large = settings.large_reply_bytes >= 0 && bytes > settings.large_reply_bytes;
  if (!slow && !large) return reply;

  Payload entry;
  entry.set_type(slow ? Payload::SLOW_LOG : Payload::LARGE_LOG);
  if (slow && large) entry.set_type(Payload::ALL);
  entry.set_start_time(cluster_.clock->WallMillis() - took);
  entry.set_processing_time(static_cast<std::int32_t>(took));
  entry.set_response_size(bytes);
  entry.set_method_name(name);
  entry.set_call_details(name);
  entry.set_region_name(RegionOf(name, call.request));
  entry.set_server_class("HRegionServer");
  // The message requires these three, which we do not know.
  entry.set_queue_time(0);
  entry.set_client_address("");
  entry.set_user_name("");

  const std::lock_guard lock(mutex_);
  calls_.push_front(std::move(entry));
  if (calls_.size() > settings.slow_log_calls) calls_.pop_back();
  return reply;
}

void SlowLog::GetEntries(const pb::LogEntry& request, pb::LogEntry& response) {
  const std::string& name = request.log_class_name();
  if (!name.ends_with("$SlowLogResponseRequest")) {
    throw Error(ErrorCode::kUnsupported,
                "The region server keeps no log for " + Bytes::ToStringBinary(name));
  }
  Query query;
  Parse(request.log_message(), query);
  if (!query.client_address().empty() || !query.user_name().empty()) {
    throw Error(ErrorCode::kUnsupported, "The slow log does not know clientAddress or userName");
  }
  pb::SlowLogResponses found;
  const std::lock_guard lock(mutex_);
  for (const Payload& call : calls_) {
    if (static_cast<std::uint32_t>(found.slow_log_payloads_size()) == query.limit()) break;
    if (Matches(query, call)) *found.add_slow_log_payloads() = call;
  }
  response.set_log_class_name(name.substr(0, name.rfind('$')) + "$SlowLogResponses");
  response.set_log_message(found.SerializeAsString());
}

void SlowLog::Clear(const pb::EmptyMsg& /*request*/, pb::ClearSlowLogResponses& response) {
  const std::lock_guard lock(mutex_);
  calls_.clear();
  response.set_is_cleaned(cluster_.settings.keeps_slow_log);
}

}  // namespace hblite::server::rpc
