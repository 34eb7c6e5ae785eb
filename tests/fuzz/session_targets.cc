// Whole sessions of RPC, ZooKeeper and Thrift, on the sample store and with no sockets.
#include <algorithm>
#include <optional>
#include <tuple>

#include "hblite/bytes.h"
#include "server/net/inbox.h"
#include "server/rpc/rpc_session.h"
#include "server/rpc/services.h"
#include "server/thrift/gateway.h"
#include "server/thrift/settings.h"
#include "server/zookeeper/zookeeper_session.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/sample.h"
#include "tests/fuzz/session_seeds.h"

namespace hblite::fuzz {
namespace {

constexpr std::int64_t kRequestBudget = 100'000;

std::string Framed(std::string_view message) {
  return Bytes::FromInt(static_cast<int>(message.size())).append(message);
}

// Does for a session what the network would, in reads of a few bytes.
class Pipe {
 public:
  explicit Pipe(std::unique_ptr<net::Session> session) : session_(std::move(session)) {}

  std::vector<std::string> Send(std::string_view bytes) {
    std::vector<std::string> replies;
    while (!closed_) {
      if (const std::optional<net::Message> message = inbox_.Next(session_->framing())) {
        const net::Reply reply = Answer(*message);
        closed_ = reply.close;
        if (reply.head.empty()) continue;
        replies.push_back(std::string(reply.head.view()).append(reply.body.view()));
      } else if (bytes.empty()) {
        break;
      } else {
        const std::span<char> room = inbox_.Room();
        Require(!room.empty(), "there is room for a read");
        const std::size_t read = bytes.copy(room.data(), std::min<std::size_t>(room.size(), 61));
        bytes.remove_prefix(read);
        inbox_.Filled(read);
      }
    }
    return replies;
  }

  [[nodiscard]] bool closed() const { return closed_; }

 private:
  net::Reply Answer(const net::Message& message) {
    try {
      if (!message.refusal) return session_->Handle(message.bytes);
      return session_->Refuse(*message.refusal, message.bytes, message.full_size);
    } catch (const Error&) {
      return {.close = true};
    }
  }

  std::unique_ptr<net::Session> session_;
  net::ByteBudget budget_{kRequestBudget};
  net::Inbox inbox_{budget_};
  bool closed_ = false;
};

std::string_view Unframed(std::string_view reply) {
  wire::FieldReader fields(reply, "A reply");
  const std::string_view message = fields.Sized<std::uint32_t>();
  Require(fields.rest().empty(), "a reply is as long as it says");
  return message;
}

// Opening the store takes longer than most sessions, so it is kept until one changes it.
class Store {
 public:
  Store() {
    WriteEachKind(connection_);
    cluster_.settings.max_request_bytes = 2 * kRequestBudget;
    cluster_.settings.max_scanners = 4;
    cluster_.settings.keeps_slow_log = true;
    cluster_.settings.large_reply_bytes = 1000;
    cluster_.server.set_host_name("host");
    fresh_ = State();
  }

  static bool Serve(bool (*session)(const server::Cluster&, std::string_view),
                    std::string_view input) {
    static std::unique_ptr<Store> kept;
    std::unique_ptr<Store> store = kept ? std::move(kept) : std::make_unique<Store>();
    const bool accepted = session(store->cluster_, input);
    if (store->State() == store->fresh_) {
      kept = std::move(store);
    } else {
      store->CheckThatItOpensAgain();
    }
    return accepted;
  }

 private:
  using Marks = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, bool>;

  [[nodiscard]] Marks State() const {
    const Metrics metrics = cluster_.admin.GetMetrics();
    std::uint64_t cells = 0;
    if (metrics.manifest_bytes == std::get<0>(fresh_) || fresh_ == Marks()) {
      for (const RegionMetrics& region : cluster_.admin.GetRegionMetrics("t")) {
        for (const StoreMetrics& store : region.stores) cells += store.memstore_cells;
      }
    }
    return {metrics.manifest_bytes, metrics.log_records, cells, cluster_.admin.CatalogVersion(),
            cluster_.admin.IsOn(Switch::kCompaction)};
  }

  void CheckThatItOpensAgain() {
    const std::vector<std::string> tables = cluster_.admin.ListTables();
    connection_.Close();
    Require(Connection::Open(kFolder, options_).admin().ListTables() == tables, "tables last");
  }

  const Options options_ = OptionsOver(ClosedSample());
  Connection connection_ = Connection::Open(kFolder, options_);
  server::Cluster cluster_{connection_,    connection_.admin(), {},
                           options_.clock, options_.warn,       "id"};
  Marks fresh_;
};

template <auto kSession>
bool OnStore(std::string_view input) {
  return Store::Serve(kSession, input);
}

class RpcClient {
 public:
  explicit RpcClient(const server::Cluster& cluster) : cluster_(cluster), services_(cluster) {
    for (auto& [name, service] : methods_) {
      service.Wrap([this](const std::string&, server::rpc::Service::Method method) {
        return [this, method = std::move(method)](server::rpc::Call& call) {
          return Watch(method, call);
        };
      });
    }
  }

  bool Run(std::string_view input) {
    std::optional<Pipe> pipe(server::rpc::NewSession(cluster_, methods_));
    for (const Field& field : FieldsOf(input)) {
      if (field.number == kConnect) pipe.emplace(server::rpc::NewSession(cluster_, methods_));
      for (const std::string& reply : pipe->Send(BytesOf(field))) Read(reply);
      accepted_ = accepted_ && !pipe->closed();
    }
    services_.Expire();
    Require(surprise_.empty(), "a call fails only for a reason of its own, and not: " + surprise_);
    return accepted_;
  }

 private:
  // The session would turn any exception into a reply.
  net::Reply Watch(const server::rpc::Service::Method& method, server::rpc::Call& call) {
    try {
      net::Reply reply = method(call);
      opening_ = call.method == "Scan" && Find(call.request, kScannerId).number == 0;
      return reply;
    } catch (const wire::JavaException&) {
      throw;
    } catch (const std::exception& failure) {
      const auto* error = dynamic_cast<const Error*>(&failure);
      if (error == nullptr || error->code() > ErrorCode::kUnsupported) surprise_ = failure.what();
      throw;
    }
  }

  [[nodiscard]] std::string BytesOf(const Field& field) const {
    if (field.number == kConnect) return std::string("HBas\0P", 6) + Framed(field.bytes);
    if (field.number == kMessage) return Framed(field.bytes);
    if (field.number != kCall) return field.bytes;
    const std::string cells = Find(field.bytes, kCallCells).bytes;
    const std::string header =
        Sized(5, Integer(1, cells.size())) + Find(field.bytes, kCallHeader).bytes;
    std::string request = Find(field.bytes, kCallRequest).bytes;
    if (const Field id = Find(request, kScannerId);
        Find(header, 3).bytes == "Scan" && id.is_integer && id.integer < scanners_.size()) {
      request += Integer(kScannerId, scanners_[id.integer]);  // The last value counts.
    }
    return Framed(Varint(header.size()) + header + Varint(request.size()) + request + cells);
  }

  void Read(std::string_view reply) {
    wire::FieldReader fields(Unframed(reply), "A reply");
    const std::string_view header = fields.Delimited();
    if (Find(header, 2).number != 0) {
      accepted_ = false;
    } else if (const std::string_view response = fields.Delimited(); opening_) {
      scanners_.push_back(Find(response, 2).integer);
    }
    opening_ = false;
    Require(fields.rest().size() == Find(Find(header, 3).bytes, 1).integer,
            "a reply ends with its cell block");
    for (wire::CellBlockReader cells(fields.rest()); !cells.empty();) cells.Next();
  }

  static constexpr int kScannerId = 3;  // In a ScanRequest.

  const server::Cluster& cluster_;
  server::rpc::Services services_;
  server::rpc::ServiceTable methods_ = services_.methods();
  std::vector<std::uint64_t> scanners_;
  std::string surprise_;
  bool opening_ = false;
  bool accepted_ = true;
};

bool RunRpc(const server::Cluster& cluster, std::string_view input) {
  return RpcClient(cluster).Run(input);
}

bool RunZooKeeper(const server::Cluster& cluster, std::string_view input) {
  Pipe pipe(server::zookeeper::NewSession(cluster));
  for (const Field& field : FieldsOf(input)) {
    for (const std::string& reply :
         pipe.Send(field.number == kMessage ? Framed(field.bytes) : field.bytes)) {
      Require(Unframed(reply).size() >= 16, "a reply has its header");
    }
  }
  return !pipe.closed();
}

bool RunThrift(const server::Cluster& cluster, std::string_view input) {
  const std::uint64_t dialect = Find(input, kDialect).integer;
  const bool framed = (dialect & 1) != 0;
  server::rpc::Regions regions(cluster);
  server::thrift::Gateway gateway(
      cluster, regions,
      {{std::string(server::thrift::kFramedKey), framed ? "true" : "false"},
       {std::string(server::thrift::kCompactKey), (dialect & 2) != 0 ? "true" : "false"}});
  Pipe pipe(gateway.NewSession());
  bool accepted = true;
  for (const Field& field : FieldsOf(input)) {
    for (const std::string& reply :
         pipe.Send(field.number == kMessage && framed ? Framed(field.bytes) : field.bytes)) {
      if (reply.find("Exception") != std::string::npos) accepted = false;
      if (pipe.closed()) continue;  // Its last words are in the client's dialect.
      const auto codec = server::thrift::Codec::For({framed, (dialect & 2) != 0});
      const std::string_view message = framed ? Unframed(reply) : reply;
      Require(server::thrift::Outline(*codec).Measure(message) == message.size(),
              "a reply is one whole message");
    }
  }
  gateway.Expire();
  return accepted && !pipe.closed();
}

}  // namespace

const Target kRpc{"rpc", OnStore<RunRpc>, RpcSeeds, true};
const Target kZooKeeper{"zookeeper", OnStore<RunZooKeeper>, ZooKeeperSeeds, true};
const Target kThrift{"thrift", OnStore<RunThrift>, ThriftSeeds, true};

}  // namespace hblite::fuzz
