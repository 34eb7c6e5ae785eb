#include "server/rpc/procedures.h"

#include "server/net/dispatcher.h"

namespace hblite::server::rpc {

// Ids start from the clock, so that those from before a restart still count as finished.
Procedures::Procedures(const Cluster& cluster, Nonces& nonces, Service& master)
    : nonces_(nonces), last_id_(static_cast<std::uint64_t>(cluster.clock->WallMillis()) * 1000) {
  master.Add("getProcedureResult", this, &Procedures::GetResult);
  master.Add("AbortProcedure", this, &Procedures::Abort);
  master.Add("GetProcedures", this, &Procedures::ListNone);
  master.Add("GetLocks", this, &Procedures::ListNone);
}

std::uint64_t Procedures::Run(Nonce nonce, const std::function<void()>& change) {
  net::WillWait();
  const std::lock_guard lock(turn_);
  Nonces::Claim claim = nonces_.Take(nonce);
  if (!claim.earlier_answer()) change();
  claim.Complete({});
  return NewId();
}

void Procedures::GetResult(const pb::GetProcedureResultRequest& request,
                           pb::GetProcedureResultResponse& response) {
  response.set_state(request.proc_id() <= last_id_ ? pb::GetProcedureResultResponse::FINISHED
                                                   : pb::GetProcedureResultResponse::NOT_FOUND);
}

void Procedures::Abort(const pb::EmptyMsg& /*request*/, pb::AbortProcedureResponse& response) {
  response.set_is_procedure_aborted(false);
}

void Procedures::ListNone(const pb::EmptyMsg& /*request*/, pb::EmptyMsg& /*response*/) {}

}  // namespace hblite::server::rpc
