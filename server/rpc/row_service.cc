#include "server/rpc/row_service.h"

#include "server/rpc/interceptor.h"
#include "server/rpc/multi_call.h"
#include "server/rpc/row_actions.h"

namespace hblite::server::rpc {
namespace {

using control::Method;

Method MethodOf(const pb::MutateRequest& request) {
  if (request.has_condition()) return Method::kCheckAndMutate;
  switch (request.mutation().mutate_type()) {
    case pb::MutationProto::PUT:
      return Method::kPut;
    case pb::MutationProto::DELETE:
      return Method::kDelete;
    case pb::MutationProto::INCREMENT:
      return Method::kIncrement;
    default:
      return Method::kAppend;
  }
}

}  // namespace

RowService::RowService(const Cluster& cluster, FormerRegions& regions, Nonces& nonces,
                       Service& service)
    : cluster_(cluster), regions_(regions), nonces_(nonces) {
  service.Add("Get", this, &RowService::Get);
  service.Add("Mutate", this, &RowService::Mutate);
  service.Add("Multi", this, &RowService::Multi);
  service.Add("ExecService", this, &RowService::ExecService);
}

std::shared_ptr<const Region> RowService::Enter(const pb::RegionSpecifier& region, Method method,
                                                std::string_view row, Call& call) {
  Intercept(cluster_, call, {.method = method, .table = TableIn(region.value()), .row = row});
  return regions_.Find(region.value());
}

void RowService::Get(const pb::GetRequest& request, pb::GetResponse& response, Call& call) {
  const std::shared_ptr<const Region> region =
      Enter(request.region(), Method::kGet, request.get().row(), call);
  EncodeFound(request.get(), Read(cluster_, *region, AdmitGet(*region, request.get())),
              call.client.reads_get_blocks ? call.client.codec : wire::CellCodec::kNone,
              call.reply_cells, *response.mutable_result());
  if (region->replica > 0) response.mutable_result()->set_stale(true);
}

void RowService::Mutate(const pb::MutateRequest& request, pb::MutateResponse& response,
                        Call& call) {
  const std::shared_ptr<const Region> region =
      Enter(request.region(), MethodOf(request), request.mutation().row(), call);
  const pb::MutationProto& message = request.mutation();
  Mutation mutation = AdmitMutation(*region, message, call.request_cells);
  Nonces::Claim claim =
      nonces_.Take({request.nonce_group(), IsDelta(message) ? message.nonce() : 0});

  std::optional<Outcome> outcome = Recall(claim);
  if (!outcome && request.has_condition()) {
    CheckAndMutate checked{wire::DecodeCondition(request.condition()), {}};
    checked.mutations.push_back(std::move(mutation));
    outcome = region->table.CheckAndMutate(checked);
  } else if (!outcome) {
    outcome.emplace().row = region->table.Mutate(mutation);
  }
  Remember(claim, *outcome);

  if (request.has_condition() || !IsDelta(message)) response.set_processed(outcome->processed);
  if (IsDelta(message) && outcome->processed) {
    wire::EncodeResult(outcome->row, call.client.codec, call.reply_cells,
                       *response.mutable_result());
  }
}

void RowService::Multi(const pb::MultiRequest& request, pb::MultiResponse& response, Call& call) {
  ServeMulti(cluster_, regions_, nonces_, request, response, call);
}

void RowService::ExecService(const pb::CoprocessorServiceRequest& request,
                             pb::CoprocessorServiceResponse& response, Call& call) {
  const std::shared_ptr<const Region> region =
      Enter(request.region(), Method::kEndpoint, request.call().row(), call);
  *response.mutable_value() = CallEndpoint(*region, request.call(), nonces_);
  response.mutable_region()->set_type(pb::RegionSpecifier::REGION_NAME);
  response.mutable_region()->set_value(region->name);
}

}  // namespace hblite::server::rpc
