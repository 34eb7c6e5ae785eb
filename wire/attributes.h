// wire/attributes.h: the attributes of an operation that have a meaning, over RPC and Thrift alike.
//
// Each throws kUnsupported for one that promises a secrecy that we would not keep. The rest are
// notes for coprocessors.
#pragma once

#include <string_view>

#include "hblite/mutation.h"
#include "hblite/query.h"

namespace hblite::wire {

void ApplyAttribute(std::string_view name, std::string_view value, Mutation& mutation);
void ApplyAttribute(std::string_view name, std::string_view value, Query& query);
void ApplyAttribute(std::string_view name, std::string_view value, Scan& scan);

}  // namespace hblite::wire
