#include "server/zookeeper/zookeeper_session.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "wire/field_reader.h"
#include "wire/proto/registry.pb.h"

namespace hblite::server::zookeeper {
namespace {

using wire::Buffer;

constexpr std::size_t kMaxRequestBytes = 1 << 20;
constexpr std::int64_t kZxid = 1;  // A client leaves a server that is behind, so this never moves.
constexpr std::int32_t kMinTimeoutMs = 4'000;
constexpr std::int32_t kMaxTimeoutMs = 90'000;
constexpr std::size_t kPasswordBytes = 16;

enum Operation : std::int32_t {
  kExists = 3,
  kGetData = 4,
  kGetChildren = 8,
  kSync = 9,
  kPing = 11,
  kGetChildrenWithStat = 12,
  kAuthenticate = 100,
  kSetWatches = 101,
  kSetWatches2 = 105,
  kCloseSession = -11,
};

enum Status : std::int32_t { kOk = 0, kUnimplemented = -6, kNoNode = -101 };

struct Node {
  std::string data{};
  std::vector<std::string> children{};
};

// HBase puts a marker and the writer's name before each message.
Node NodeOf(const google::protobuf::MessageLite& message) {
  using namespace std::string_literals;
  return {"\xFF\0\0\0\6hblite"s + wire::WithMagic(message)};
}

std::optional<Node> FindHBaseNode(const Cluster& cluster, std::string_view path) {
  if (path.empty()) return Node{.children = {"hbaseid", "master", "meta-region-server", "table"}};
  if (path == "/hbaseid") {
    pb::ClusterId id;
    id.set_cluster_id(cluster.id);
    return NodeOf(id);
  }
  if (path == "/master") {
    pb::Master master;
    *master.mutable_master() = cluster.server;
    master.set_rpc_version(0);
    return NodeOf(master);
  }
  if (path == "/meta-region-server") {
    pb::MetaRegionServer meta;
    *meta.mutable_server() = cluster.server;
    meta.set_rpc_version(0);
    meta.set_state(pb::MetaRegionServer::OPEN);
    return NodeOf(meta);
  }
  // Clients before 2.0 read a table's state here.
  constexpr std::string_view kTablePrefix = "/table/";
  if (path == "/table" && cluster.security) return Node{};  // Nobody here has authenticated.
  if (path == "/table") return Node{.children = cluster.admin.ListTables()};
  if (!path.starts_with(kTablePrefix)) return std::nullopt;
  const std::string_view table = path.substr(kTablePrefix.size());
  try {
    return NodeOf(
        wire::EncodeTableState(wire::IsSystemTable(table) || cluster.admin.IsTableEnabled(table)));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Node> FindNode(const Cluster& cluster, std::string_view path) {
  const std::string& parent = cluster.settings.znode_parent;
  if (path.starts_with(parent)) return FindHBaseNode(cluster, path.substr(parent.size()));
  const std::string folder = path == "/" ? "/" : std::string(path) + '/';
  if (path.empty() || !parent.starts_with(folder)) return std::nullopt;
  const std::string below = parent.substr(folder.size());
  return Node{.children = {below.substr(0, below.find('/'))}};
}

void AppendSized(Buffer& to, std::string_view bytes) {
  to.AppendBigEndian(static_cast<std::int32_t>(bytes.size()));
  to.Append(bytes);
}

void AppendStat(Buffer& to, const Node& node, std::int64_t created_ms) {
  for (const std::int64_t field : {kZxid, kZxid, created_ms, created_ms}) to.AppendBigEndian(field);
  to.Append(std::string(3 * 4 + 8, '\0'));  // Three versions and the ephemeral owner.
  to.AppendBigEndian(static_cast<std::int32_t>(node.data.size()));
  to.AppendBigEndian(static_cast<std::int32_t>(node.children.size()));
  to.AppendBigEndian(kZxid);
}

net::Reply Framed(Buffer body, bool close = false) {
  net::Reply reply{.body = std::move(body), .close = close};
  reply.head.AppendBigEndian(static_cast<std::int32_t>(reply.body.size()));
  return reply;
}

class ZooKeeperSession final : public net::Session {
 public:
  explicit ZooKeeperSession(const Cluster& cluster) : cluster_(cluster) {}

  [[nodiscard]] net::Framing framing() const override {
    return {.max_bytes = kMaxRequestBytes, .may_idle = connected_};
  }

  net::Reply Handle(std::string_view message) override {
    wire::FieldReader request(message, "A ZooKeeper request");
    if (!std::exchange(connected_, true)) return Connect(request);
    const auto xid = request.Integer<std::int32_t>();
    const auto operation = request.Integer<std::int32_t>();
    Buffer result;
    const Status status = Perform(operation, request, result);

    Buffer body;
    body.AppendBigEndian(xid);
    body.AppendBigEndian(kZxid);
    body.AppendBigEndian<std::int32_t>(status);
    body.Append(result.view());
    return Framed(std::move(body), operation == kCloseSession);
  }

  // The protocol has no way to say why.
  net::Reply Refuse(net::Refusal why, std::string_view /*start*/, std::size_t bytes) override {
    if (why == net::Refusal::kTooLarge) {
      cluster_.log(fmt::format("A ZooKeeper request of {} bytes is over the limit of {}", bytes,
                               kMaxRequestBytes));
    }
    return {.close = true};
  }

 private:
  // A session has no state, so any is welcome back, even one from before a restart.
  net::Reply Connect(wire::FieldReader& request) const {
    static std::atomic<std::uint16_t> sessions = 0;
    request.Bytes(4 + 8);  // The protocol's version and the last zxid seen.
    const auto timeout_ms = request.Integer<std::int32_t>();
    const auto session = request.Integer<std::uint64_t>();

    Buffer body;
    body.AppendBigEndian<std::int32_t>(0);
    body.AppendBigEndian(std::clamp(timeout_ms, kMinTimeoutMs, kMaxTimeoutMs));
    body.AppendBigEndian(session != 0 ? session
                                      : (cluster_.server.start_code() << 16) + ++sessions);
    AppendSized(body, std::string(kPasswordBytes, '\0'));
    body.AppendBigEndian<std::uint8_t>(0);  // Not "read-only mode", which a client must ask for.
    return Framed(std::move(body));
  }

  Status Perform(std::int32_t operation, wire::FieldReader& request, Buffer& result) const {
    switch (operation) {
      case kExists:
      case kGetData:
      case kGetChildren:
      case kGetChildrenWithStat:
        return Read(operation, request.Sized<std::uint32_t>(), result);
      case kSync:
        AppendSized(result, request.Sized<std::uint32_t>());
        return kOk;
      case kPing:
      case kAuthenticate:
      case kSetWatches:
      case kSetWatches2:
      case kCloseSession:
        return kOk;
      default:
        cluster_.log(
            fmt::format("ZooKeeper operation {} is not supported: only reads are", operation));
        return kUnimplemented;
    }
  }

  Status Read(std::int32_t operation, std::string_view path, Buffer& result) const {
    const std::optional<Node> node = FindNode(cluster_, path);
    if (!node) return kNoNode;
    if (operation == kGetData) AppendSized(result, node->data);
    if (operation == kGetChildren || operation == kGetChildrenWithStat) {
      result.AppendBigEndian(static_cast<std::int32_t>(node->children.size()));
      for (const std::string& child : node->children) AppendSized(result, child);
    }
    if (operation != kGetChildren) {
      AppendStat(result, *node, static_cast<std::int64_t>(cluster_.server.start_code()));
    }
    return kOk;
  }

  const Cluster& cluster_;
  bool connected_ = false;
};

}  // namespace

std::unique_ptr<net::Session> NewSession(const Cluster& cluster) {
  return std::make_unique<ZooKeeperSession>(cluster);
}

}  // namespace hblite::server::zookeeper
