// server/rpc/row_actions.h: the steps that a call on one row and a Multi have in common.
#pragma once

#include <optional>

#include "server/rpc/nonces.h"
#include "server/rpc/regions.h"
#include "wire/data_codec.h"

namespace hblite::server::rpc {

Get AdmitGet(const Region& region, const pb::Get& message);
Row Read(const Cluster& cluster, const Region& region, const Get& get);

// What a Get found: its cells, or only whether there are any.
void EncodeFound(const pb::Get& message, const Row& row, wire::CellCodec codec, wire::Buffer& block,
                 pb::Result& result);

// Decodes a mutation and checks that it is this region's. If it will wait for the disk, says so.
Mutation AdmitMutation(const Region& region, const pb::MutationProto& message,
                       wire::CellBlockReader cells);

// Whether it reads the row that it writes.
bool IsDelta(const pb::MutationProto& message);

// What a repeat of a write is answered, if it is one; and the making of that answer.
std::optional<Outcome> Recall(const Nonces::Claim& claim);
void Remember(Nonces::Claim& claim, const Outcome& outcome);

// Calls a coprocessor endpoint, of which MultiRowMutation is the only one.
pb::NameBytesPair CallEndpoint(const Region& region, const pb::CoprocessorServiceCall& call,
                               Nonces& nonces);

}  // namespace hblite::server::rpc
