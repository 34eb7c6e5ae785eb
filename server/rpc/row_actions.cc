#include "server/rpc/row_actions.h"

#include <fmt/core.h>

#include "hblite/bytes.h"
#include "server/net/dispatcher.h"
#include "server/rpc/call.h"
#include "server/rpc/meta_table.h"

namespace hblite::server::rpc {
namespace {

bool MutateRows(const Region& region, const pb::MutateRowsRequest& request, Nonces& nonces) {
  std::vector<Mutation> mutations;
  for (const pb::MutationProto& message : request.mutation_request()) {
    try {
      mutations.push_back(AdmitMutation(region, message, wire::CellBlockReader()));
    } catch (const Error& error) {
      // If the first row is here, the region has not moved: the rows just do not share one.
      if (error.code() != ErrorCode::kWrongRegion || mutations.empty()) throw;
      throw Error(ErrorCode::kDoNotRetry, error.what());
    }
  }
  std::vector<Condition> conditions;
  for (const pb::Condition& message : request.condition()) {
    conditions.push_back(wire::DecodeCondition(message));
  }
  Nonces::Claim claim = nonces.Take({request.nonce_group(), request.nonce()});
  if (claim.earlier_answer()) return true;
  if (!region.table.MutateRows(mutations, conditions)) return false;
  claim.Complete({});
  return true;
}

}  // namespace

Get AdmitGet(const Region& region, const pb::Get& message) {
  Get get = wire::DecodeGet(message);
  region.CheckContains(get.row);
  ++region.reads;
  return get;
}

Row Read(const Cluster& cluster, const Region& region, const Get& get) {
  return region.is_system() ? GetFromSystemTable(cluster, region.info.table, get)
                            : region.table.Get(get);
}

void EncodeFound(const pb::Get& message, const Row& row, wire::CellCodec codec, wire::Buffer& block,
                 pb::Result& result) {
  if (message.existence_only()) {
    result.set_exists(!row.empty());
  } else {
    wire::EncodeResult(row, codec, block, result);
  }
}

Mutation AdmitMutation(const Region& region, const pb::MutationProto& message,
                       wire::CellBlockReader cells) {
  if (region.is_system()) {
    throw Error(ErrorCode::kUnsupported, region.info.table + " cannot be written to");
  }
  if (region.replica > 0) throw Error(ErrorCode::kDoNotRetry, "A region's replica is read only");
  Mutation mutation = wire::DecodeMutation(message, cells);
  region.CheckContains(mutation.row());
  ++region.writes;
  if (region.Syncs(mutation)) net::WillWait();
  return mutation;
}

bool IsDelta(const pb::MutationProto& message) {
  return message.mutate_type() == pb::MutationProto::INCREMENT ||
         message.mutate_type() == pb::MutationProto::APPEND;
}

std::optional<Outcome> Recall(const Nonces::Claim& claim) {
  if (!claim.earlier_answer()) return std::nullopt;
  Outcome outcome;
  for (wire::CellBlockReader cells(*claim.earlier_answer()); !cells.empty();) {
    outcome.row.list().Add(cells.Next());
  }
  return outcome;
}

void Remember(Nonces::Claim& claim, const Outcome& outcome) {
  if (!claim.is_held() || outcome.error || !outcome.processed) return;
  wire::Buffer block;
  wire::AppendCells(outcome.row, wire::CellCodec::kKeyValueWithTags, block);
  claim.Complete(std::string(block.view()));
}

pb::NameBytesPair CallEndpoint(const Region& region, const pb::CoprocessorServiceCall& call,
                               Nonces& nonces) {
  // HBase drops its own package from the name, but takes it either way.
  const std::string& service = call.service_name();
  if ((service != "MultiRowMutationService" && service != "hbase.pb.MultiRowMutationService") ||
      call.method_name() != "MutateRows") {
    throw wire::JavaException(
        wire::kUnknownProtocol,
        fmt::format("The coprocessor endpoint {}.{} is not supported",
                    Bytes::ToStringBinary(service), Bytes::ToStringBinary(call.method_name())));
  }
  google::protobuf::Arena arena;
  auto& request = *google::protobuf::Arena::CreateMessage<pb::MutateRowsRequest>(&arena);
  Parse(call.request(), request);
  pb::MutateRowsResponse response;
  response.set_processed(MutateRows(region, request, nonces));
  pb::NameBytesPair value;
  value.set_name(
      "org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos$MutateRowsResponse");
  value.set_value(response.SerializeAsString());
  return value;
}

}  // namespace hblite::server::rpc
