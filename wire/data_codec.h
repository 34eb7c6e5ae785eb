// wire/data_codec.h: reads and writes from their messages, and rows into theirs.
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

// The cells go into `block`, or with CellCodec::kNone into the message.
void EncodeResult(const Row& row, CellCodec codec, Buffer& block, pb::Result& message);

}  // namespace hblite::wire
