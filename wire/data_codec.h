// wire/data_codec.h: reads and writes to and from their messages, and rows into theirs.
//
// Each throws Error for what the model cannot hold, and kUnsupported for a feature that we lack.
#pragma once

#include "hblite/mutation.h"
#include "hblite/query.h"
#include "wire/cell_block.h"
#include "wire/proto/client.pb.h"

namespace hblite {
namespace pb = hbase::pb;
}  // namespace hblite

namespace hblite::wire {

Get DecodeGet(const pb::Get& message);
Scan DecodeScan(const pb::Scan& message);
Condition DecodeCondition(const pb::Condition& message);

// `cells` holds the message's associated cells, if it has any.
Mutation DecodeMutation(const pb::MutationProto& message, CellBlockReader cells);

void EncodeGet(const Get& get, pb::Get& message);
void EncodeScan(const Scan& scan, pb::Scan& message);
void EncodeCondition(const Condition& condition, pb::Condition& message);

// In these two the cells go into `block`, or with CellCodec::kNone into the message.
void EncodeMutation(const Mutation& mutation, CellCodec codec, Buffer& block,
                    pb::MutationProto& message);
void EncodeResult(const Row& row, CellCodec codec, Buffer& block, pb::Result& message);

}  // namespace hblite::wire
