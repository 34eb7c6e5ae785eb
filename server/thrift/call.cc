#include "server/thrift/call.h"

#include <fmt/core.h>

namespace hblite::server::thrift {

using control::FaultKind;

// HBase's gateway would retry the faults of a region. These are what it says when it gives up.
void Call::Admit(control::Request request) {
  if (traffic == nullptr) return;
  constexpr std::string_view kDefaultNamespace = "default:";
  if (request.table.starts_with(kDefaultNamespace)) {
    request.table.remove_prefix(kDefaultNamespace.size());
  }
  request.protocol = "thrift";
  request.call = method;
  admission = traffic->Admit(request);
  if (admission.fault == FaultKind::kRegionMoved) {
    throw wire::JavaException({"org.apache.hadoop.hbase.exceptions.RegionMovedException", false},
                              "Injected fault");
  }
  if (admission.fault == FaultKind::kNotServing) {
    throw Error(ErrorCode::kNotServingRegion, "Injected fault");
  }
  if (admission.fault == FaultKind::kTooBusy)
    throw Error(ErrorCode::kRegionTooBusy, "Injected fault");
  if (admission.fault == FaultKind::kDropBefore) throw Error(ErrorCode::kClosed, "Injected fault");
}

void Call::FailRemoved() const {
  if (admission.fails.empty()) return;
  const ErrorCode code = admission.retriable ? ErrorCode::kRegionTooBusy : ErrorCode::kDoNotRetry;
  throw BatchFailure(static_cast<std::size_t>(std::ranges::count(admission.fails, true)),
                     {wire::JavaClassOf(code), "Injected fault"});
}

void Call::BeginReply(protocol::TMessageType type) {
  codec.output() = {};
  rows = {};
  codec.protocol().writeMessageBegin(method, type, sequence);
}

void Call::Succeed(const RowList& list) {
  protocol::TProtocol& out = codec.protocol();
  out.writeFieldStop();  // The rows are written already, so the end comes before the start.
  wire::Buffer end = std::move(codec.output());
  BeginReply(protocol::T_REPLY);
  out.writeStructBegin("result");
  out.writeFieldBegin("success", protocol::T_LIST, 0);
  out.writeListBegin(protocol::T_STRUCT, list.size());
  out.writeStructEnd();
  rows = std::move(end);
}

wire::JavaException BatchFailure(std::size_t actions, const wire::JavaException& first) {
  return {{"org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException", false},
          fmt::format("Failed {} action{}: {}", actions, actions == 1 ? "" : "s", first.Trace())};
}

}  // namespace hblite::server::thrift
