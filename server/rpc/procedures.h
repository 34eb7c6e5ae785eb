// server/rpc/procedures.h: the master's procedures.
//
// HBase answers a change with the id of a procedure, which the client polls. Ours has finished by
// the time of the reply, and if it failed the call did. So every id that we give out is of a
// success, and there is never a procedure to list or abort, nor a lock that one holds.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "server/rpc/call.h"
#include "server/rpc/nonces.h"
#include "wire/proto/master.pb.h"

namespace hblite::server::rpc {

Nonce NonceOf(const auto& request) { return {request.nonce_group(), request.nonce()}; }

// Thread-safe.
class Procedures {
 public:
  Procedures(const Cluster& cluster, Nonces& nonces, Service& master);

  // Makes a change once, however often its request comes, and returns an id for it. Changes take
  // turns, since some read the descriptor that they replace.
  std::uint64_t Run(Nonce nonce, const std::function<void()>& change);

  // For work that is done, and would do no harm if it were repeated.
  std::uint64_t NewId() { return ++last_id_; }

 private:
  void GetResult(const pb::GetProcedureResultRequest& request,
                 pb::GetProcedureResultResponse& response);
  void Abort(const pb::EmptyMsg& request, pb::AbortProcedureResponse& response);
  void ListNone(const pb::EmptyMsg& request, pb::EmptyMsg& response);

  Nonces& nonces_;
  std::atomic<std::uint64_t> last_id_;
  std::mutex turn_;
};

}  // namespace hblite::server::rpc
