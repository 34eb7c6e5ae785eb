#include "client/registry.h"

#include <fmt/core.h>

#include "client/socket.h"
#include "hblite/bytes.h"
#include "wire/field_reader.h"
#include "wire/proto/registry.pb.h"

namespace hblite::client {
namespace {

namespace pb = hbase::pb;

constexpr std::size_t kMaxNodeBytes = 1 << 20;

Address AddressOf(const pb::ServerName& name) { return Address::Of(name.host_name(), name.port()); }

// One session that reads one node. HBase leaves those that a client needs open to all.
std::string ReadNode(const Context& context, const Address& host, const std::string& path,
                     Time deadline) {
  constexpr std::int32_t kSessionMs = 30'000;
  constexpr std::int32_t kGetData = 4;
  constexpr std::int32_t kCloseSession = -11;
  constexpr std::int32_t kNoNode = -101;
  const auto zeros = [](std::size_t count) { return std::string(count, '\0'); };

  Socket socket(context, host, deadline);
  // Version and zxid; timeout; session; password; whether a read-only server will do.
  socket.Send(Sized(zeros(12) + Bytes::FromInt(kSessionMs) + zeros(8) + Sized(zeros(16)) + "\1"),
              {}, deadline);
  socket.ReceiveSized(kMaxNodeBytes, deadline);
  socket.Send(Sized(Bytes::FromInt(1) + Bytes::FromInt(kGetData) + Sized(path) + zeros(1)), {},
              deadline);
  const std::string reply = socket.ReceiveSized(kMaxNodeBytes, deadline);
  socket.Send(Sized(Bytes::FromInt(2) + Bytes::FromInt(kCloseSession)), {}, deadline);

  wire::FieldReader fields(reply, "ZooKeeper's reply");
  fields.Bytes(12);  // The call's number, and the zxid.
  if (const auto error = fields.Integer<std::int32_t>(); error != 0) {
    throw Failure(
        ErrorCode::kTimeout,
        fmt::format("ZooKeeper at {} {} {}", host.ToString(),
                    error == kNoNode ? "has no node" : fmt::format("gave error {} for", error),
                    Bytes::ToStringBinary(path)));
  }
  wire::FieldReader node(fields.Sized<std::uint32_t>(), "ZooKeeper's node");
  if (node.rest().starts_with('\xFF')) {
    node.Bytes(1);
    node.Sized<std::uint32_t>();  // Who wrote it.
  }
  if (node.Bytes(4) != "PBUF") ThrowBadReply("ZooKeeper's node is not HBase's");
  return std::string(node.rest());
}

Address AskZooKeeper(const Context& context, const Address& host, Role role, Time deadline) {
  const std::string& parent = context.settings.znode_parent;
  if (role == Role::kMaster) {
    pb::Master node;
    ParseReply(ReadNode(context, host, parent + "/master", deadline), node);
    return AddressOf(node.master());
  }
  pb::MetaRegionServer node;
  ParseReply(ReadNode(context, host, parent + "/meta-region-server", deadline), node);
  return AddressOf(node.server());
}

Address AskServer(Channels& channels, const Address& host, Role role, Time deadline) {
  if (role == Role::kMaster) {
    const auto response = Ask<pb::GetActiveMasterResponse>(
        channels, host, {Service::kRegistry, "GetActiveMaster"}, pb::EmptyMsg(), deadline);
    if (response.has_server_name()) return AddressOf(response.server_name());
    throw Failure(ErrorCode::kTimeout, host.ToString() + " knows of no active master");
  }
  const auto response = Ask<pb::GetMetaRegionLocationsResponse>(
      channels, host, {Service::kRegistry, "GetMetaRegionLocations"}, pb::EmptyMsg(), deadline);
  for (const pb::RegionLocation& location : response.meta_locations()) {
    if (location.region_info().replica_id() == 0 && location.has_server_name()) {
      return AddressOf(location.server_name());
    }
  }
  throw Failure(ErrorCode::kTimeout, host.ToString() + " knows of no server for hbase:meta");
}

}  // namespace

Address AskRegistry(const Context& context, Channels& channels, Role role, const Retry& retry) {
  std::exception_ptr first;
  for (const Address& host : context.settings.hosts) {
    // A host that hangs must leave time for the others.
    const Time deadline = std::min(retry.CallDeadline(), Now() + context.settings.connect_timeout);
    try {
      return context.settings.zookeeper ? AskZooKeeper(context, host, role, deadline)
                                        : AskServer(channels, host, role, deadline);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kClosed || error.code() == ErrorCode::kAccessDenied) throw;
      if (!first) first = std::current_exception();
    }
  }
  std::rethrow_exception(first);
}

}  // namespace hblite::client
