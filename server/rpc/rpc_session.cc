#include "server/rpc/rpc_session.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "hblite/bytes.h"
#include "server/rpc/authentication.h"
#include "server/rpc/failure.h"
#include "server/rpc/interceptor.h"
#include "wire/proto/rpc.pb.h"

namespace hblite::server::rpc {
namespace {

using wire::JavaException;

constexpr std::size_t kPreambleBytes = 6;
constexpr std::size_t kMaxConnectionHeaderBytes = 1 << 20;
constexpr std::uint32_t kNoCall = 0xFFFFFFFF;
constexpr std::uint64_t kCallIdTag = 8;  // Protobuf's: field 1, a varint.

// Clients differ in what they can read. One that gives no version counts as 0.0.
std::pair<int, int> VersionOf(const pb::ConnectionHeader& header) {
  const std::string& text = header.version_info().version();
  const char* end = text.data() + text.size();
  std::pair<int, int> version;
  const char* dot = std::from_chars(text.data(), end, version.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, version.second);
  return version;
}

wire::CellCodec CodecOf(const pb::ConnectionHeader& header) {
  const std::string& codec = header.cell_block_codec_class();
  if (codec.empty()) return wire::CellCodec::kNone;
  if (header.has_cell_block_compressor_class()) {
    throw JavaException(wire::kUnsupportedCompressionCodec,
                        fmt::format("Cell blocks cannot be compressed with {}",
                                    Bytes::ToStringBinary(header.cell_block_compressor_class())));
  }
  if (codec == "org.apache.hadoop.hbase.codec.KeyValueCodec") return wire::CellCodec::kKeyValue;
  if (codec == "org.apache.hadoop.hbase.codec.KeyValueCodecWithTags") {
    return wire::CellCodec::kKeyValueWithTags;
  }
  throw JavaException(wire::kUnsupportedCellCodec, fmt::format("The cell codec {} is not supported",
                                                               Bytes::ToStringBinary(codec)));
}

class RpcSession final : public net::Session {
 public:
  RpcSession(const Cluster& cluster, const ServiceTable& services)
      : cluster_(cluster), services_(services), authentication_(cluster) {}

  [[nodiscard]] net::Framing framing() const override {
    if (!greeted_) return {.fixed_bytes = kPreambleBytes};
    if (!authentication_.done()) return {.max_bytes = Authentication::kMaxTokenBytes};
    net::Wrapping* wrapping = authentication_.wrapping();
    if (service_ == nullptr) return {.max_bytes = kMaxConnectionHeaderBytes, .wrapping = wrapping};
    return {.max_bytes = cluster_.settings.max_request_bytes,
            .may_idle = true,
            .concurrent = true,
            .wrapping = wrapping};
  }

  net::Reply Handle(std::string_view message) override {
    try {
      if (!greeted_) return Greet(message);
      if (!authentication_.done()) return authentication_.Step(message);
      if (service_ == nullptr) return ReadConnectionHeader(message);
      return Serve(message);
    } catch (const JavaException& exception) {
      return Fatal(exception);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kAccessDenied) return Deny(error);
      return Fatal({wire::kFatalConnection, error.what()});
    }
  }

  net::Reply Refuse(net::Refusal why, std::string_view start, std::size_t bytes) override {
    if (!authentication_.done()) return authentication_.RefuseToken(why, bytes);
    const JavaException exception = Explain(why, bytes);
    // A frame that is dropped unread breaks the stream. A client takes a bare close as a call to
    // try again.
    if (start.empty() && why != net::Refusal::kTooLarge) {
      throw Error(ErrorCode::kIo, exception.what());
    }
    if (service_ == nullptr || start.empty()) {
      return Fatal({wire::kFatalConnection, exception.what()});
    }
    // The header may be cut short, but every client writes the call's id first.
    wire::FieldReader header(start, "A request");
    header.Varint();
    if (header.Varint() != kCallIdTag) return Fatal({wire::kFatalConnection, exception.what()});
    cluster_.log(exception.what());
    return Failure(static_cast<std::uint32_t>(header.Varint()), exception);
  }

 private:
  [[nodiscard]] JavaException Explain(net::Refusal why, std::size_t bytes) const {
    if (why == net::Refusal::kTooLarge) {
      return {wire::kRequestTooBig,
              fmt::format("A request of {} bytes is over the limit of {}; see "
                          "hbase.ipc.max.request.size",
                          bytes, framing().max_bytes)};
    }
    return {
        wire::kCallQueueTooBig,
        why == net::Refusal::kServerBusy
            ? "Too many bytes of requests are in progress; see hbase.ipc.server.max.callqueue.size"
            : "Too many connections are open; see hblite.server.max.connections"};
  }

  net::Reply Greet(std::string_view preamble) {
    if (preamble == "Regist") {
      pb::ClusterId id;
      id.set_cluster_id(cluster_.id);
      net::Reply reply = Success(kNoCall, id);
      reply.close = true;
      return reply;
    }
    if (preamble == "Securi" && !std::exchange(named_principal_, true)) return NamePrincipal();
    if (!preamble.starts_with("HBas")) {
      throw JavaException(wire::kFatalConnection,
                          fmt::format("Expected HBase's RPC, which starts 'HBas', but got '{}'",
                                      Bytes::ToStringBinary(preamble)));
    }
    if (preamble[4] != 0) {
      throw JavaException(wire::kWrongVersion,
                          fmt::format("RPC version {} is not supported", int{preamble[4]}));
    }
    greeted_ = true;
    return authentication_.Start(preamble[5]);
  }

  [[nodiscard]] net::Reply NamePrincipal() const {
    if (!cluster_.security) {
      return Failure(kNoCall, {wire::kSecurityNotEnabled, "This server has no authentication"});
    }
    pb::SecurityPreamableResponse response;
    response.set_server_principal(cluster_.security->region_server.principal);
    return Success(kNoCall, response);
  }

  net::Reply ReadConnectionHeader(std::string_view message) {
    pb::ConnectionHeader header;
    Parse(message, header);
    authentication_.Check(header);
    client_ = {.codec = CodecOf(header),
               .reads_get_blocks = VersionOf(header) >= std::pair(1, 3),
               .retries_large_multi = VersionOf(header) >= std::pair(1, 2),
               .may_be_async = VersionOf(header) >= std::pair(2, 0)};
    const auto found = services_.find(header.service_name());
    if (found == services_.end()) {
      throw JavaException(wire::kUnknownService,
                          fmt::format("The service {} is not supported",
                                      Bytes::ToStringBinary(header.service_name())));
    }
    service_name_ = found->first;
    service_ = &found->second;
    // Only the master speaks of tables.
    report_ = service_name_ == "MasterService" ? Report : ReportForRegion;
    return {};
  }

  [[nodiscard]] net::Reply Serve(std::string_view message) const {
    wire::FieldReader fields(message, "A request");
    pb::RequestHeader header;
    Parse(fields.Delimited(), header);
    Call call{.id = header.call_id(),
              .method = header.method_name(),
              .client = client_,
              .timeout = cluster_.settings.rpc_timeout};
    if (header.timeout() > 0) call.timeout = std::chrono::milliseconds(header.timeout());
    net::Reply reply = Run(header, fields, call);
    if (call.drops_connection) return {.close = true};
    return reply;
  }

  net::Reply Run(const pb::RequestHeader& header, wire::FieldReader& fields, Call& call) const {
    try {
      const Service::Method* method = service_->Find(call.method);
      if (method == nullptr) {
        throw Error(ErrorCode::kUnsupported,
                    fmt::format("The call {}.{} is not supported", service_name_,
                                Bytes::ToStringBinary(call.method)));
      }
      if (header.request_param()) call.request = fields.Delimited();
      call.request_cells = wire::CellBlockReader(fields.Bytes(header.cell_block_meta().length()));
      // ClientService has more to say of its calls, and does this itself.
      if (service_name_ != "ClientService") Intercept(cluster_, call, {});
      return (*method)(call);
    } catch (const std::exception& failure) {
      const JavaException exception = report_(failure, cluster_.log);
      if (call.request_id != 0 && !call.drops_connection) {
        cluster_.traffic->NoteError(call.request_id, exception.java_class().name);
      }
      return Failure(call.id, exception);
    }
  }

  [[nodiscard]] net::Reply Fatal(const JavaException& exception) const {
    cluster_.log(fmt::format("Closing a connection: {}", exception.what()));
    net::Reply reply = Failure(kNoCall, exception);
    reply.close = true;
    return reply;
  }

  // First as HBase says it. Java's client drops that, and would retry for minutes with no cause.
  [[nodiscard]] net::Reply Deny(const Error& error) const {
    net::Reply fatal = Fatal({wire::kFatalConnection, error.what()});
    fatal.body = std::exchange(fatal.head, Failure(kNoCall, JavaException::From(error)).head);
    return fatal;
  }

  const Cluster& cluster_;
  const ServiceTable& services_;

  // Set by the handshake, before calls can overlap.
  bool named_principal_ = false;
  bool greeted_ = false;
  Authentication authentication_;
  ClientTraits client_;
  std::string_view service_name_;
  const Service* service_ = nullptr;
  decltype(&Report) report_ = Report;
};

}  // namespace

std::unique_ptr<net::Session> NewSession(const Cluster& cluster, const ServiceTable& services) {
  return std::make_unique<RpcSession>(cluster, services);
}

}  // namespace hblite::server::rpc
