#include "wire/attributes.h"

#include "hblite/bytes.h"

namespace hblite::wire {
namespace {

void CheckAttribute(std::string_view name) {
  if (name == "VISIBILITY") {
    throw Error(ErrorCode::kUnsupported, "Visibility labels are not supported");
  }
  if (name == "acl") throw Error(ErrorCode::kUnsupported, "Cell ACLs are not supported");
}

}  // namespace

void ApplyAttribute(std::string_view name, std::string_view value, Mutation& mutation) {
  CheckAttribute(name);
  if (name == "_ttl") mutation.ttl_ms = Bytes::ToLong(value);
  if (name == "_rr_") mutation.return_results = value != std::string_view("\0", 1);
}

void ApplyAttribute(std::string_view name, std::string_view value, Query& query) {
  CheckAttribute(name);
  if (name == "_isolationlevel_") query.read_uncommitted = value == "\1";
}

void ApplyAttribute(std::string_view name, std::string_view value, Scan& scan) {
  ApplyAttribute(name, value, static_cast<Query&>(scan));
  if (name == "_raw_") scan.raw = Bytes::ToBoolean(value);
}

}  // namespace hblite::wire
