#include "server/thrift/thrift_session.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "hblite/bytes.h"
#include "server/cluster.h"
#include "server/rpc/failure.h"

namespace hblite::server::thrift {
namespace {

using apache::thrift::TApplicationException;
using protocol::TProtocolException;

constexpr std::size_t kLengthBytes = 4;

// Thrift 2 has these names too, with an argument that Thrift 1's method lacks.
bool IsThrift2(std::string_view method, const Outline& outline) {
  if (outline.TypeOfArgument(1) == protocol::T_STRUCT) {
    return method.ends_with("Table") || method == "isTableEnabled";
  }
  if (outline.TypeOfArgument(2) == protocol::T_STRUCT) return method != "scannerOpenWithScan";
  return outline.TypeOfArgument(4) == protocol::T_STRING && method == "checkAndPut";
}

std::string WhyUnreadable(const std::exception& failure) {
  const auto* thrift = dynamic_cast<const TProtocolException*>(&failure);
  if (thrift != nullptr && thrift->getType() == TProtocolException::SIZE_LIMIT) {
    return fmt::format(
        "A Thrift request may hold {} list and map elements, and a method name of 255 bytes",
        kMaxElements);
  }
  if (thrift != nullptr && thrift->getType() == TProtocolException::DEPTH_LIMIT) {
    return fmt::format("A Thrift request may nest {} deep", kMaxNesting);
  }
  return fmt::format("Malformed Thrift request: {}", failure.what());
}

void NoteError(const Call& call, std::string_view name) {
  if (call.admission.request_id != 0) call.traffic->NoteError(call.admission.request_id, name);
}

void Abort(Call& call, TApplicationException::TApplicationExceptionType type,
           const std::string& message) {
  NoteError(call, "TApplicationException");
  call.BeginReply(protocol::T_EXCEPTION);
  TApplicationException(type, message).write(&call.codec.protocol());
}

// Each exception has the same number in every method that declares it.
void Raise(Call& call, std::int16_t field, std::string_view name, const auto& exception) {
  NoteError(call, name);
  protocol::TProtocol& out = call.codec.protocol();
  call.BeginReply(protocol::T_REPLY);
  out.writeStructBegin("result");
  out.writeFieldBegin("exception", protocol::T_STRUCT, field);
  exception.write(&out);
  out.writeFieldStop();
  out.writeStructEnd();
}

class ThriftSession final : public net::Session, net::Meter {
 public:
  ThriftSession(const Cluster& cluster, const GatewaySettings& settings, const Methods& methods)
      : cluster_(cluster), settings_(settings), methods_(methods) {}

  [[nodiscard]] net::Framing framing() const override {
    return {.max_bytes = max_bytes_, .may_idle = true, .meter = meter_};
  }

  net::Reply Handle(std::string_view message) override {
    if (!codec_) return RefuseStranger(message);
    if (!unreadable_.empty()) return HangUp(message, unreadable_);
    if (dialect_ != settings_.dialect) return HangUp(message, WhyMismatched());
    Call call{*codec_, cluster_.traffic};
    try {
      const std::string_view body = Unframed(message);
      if (outline_->Measure(body) > body.size()) throw Truncated(0);
      ReadHeader(message, call);
      Serve(call);
    } catch (const std::exception& failure) {
      return HangUp(message, WhyUnreadable(failure));
    }
    if (call.admission.fault == control::FaultKind::kDropBefore ||
        call.admission.fault == control::FaultKind::kDropAfter) {
      return {.close = true};
    }
    return Finish(call);
  }

  net::Reply Refuse(net::Refusal why, std::string_view start, std::size_t bytes) override {
    if (!codec_) return RefuseStranger(start);
    if (dialect_ != settings_.dialect) return HangUp(start, WhyMismatched());
    if (why == net::Refusal::kTooManyConnections) {
      return HangUp(start, "Too many connections are open: see hblite.server.max.connections");
    }
    const std::string reason =
        why == net::Refusal::kTooLarge
            ? WhyTooLarge(bytes)
            : "The server holds too many large requests: see hbase.ipc.server.max.callqueue.size";
    net::Reply reply = HangUp(start, reason);
    reply.close = !dialect_.framed;  // A frame's end is known, so the next can be served.
    return reply;
  }

 private:
  // What cannot be measured is handed over as it is, to be refused at once.
  std::size_t Measure(std::string_view unread) override {
    if (unread.size() < Dialect::kTellingBytes) return Dialect::kTellingBytes;
    if (!codec_) {
      const std::optional<Dialect> dialect = Dialect::Of(unread);
      if (!dialect) return std::min(unread.size(), max_bytes_);
      dialect_ = *dialect;
      codec_ = Codec::For(dialect_);
      outline_.emplace(*codec_);
    }
    if (dialect_.framed) return kLengthBytes + wire::LoadBigEndian<std::uint32_t>(unread.data());
    try {
      const std::size_t size = outline_->Measure(unread);
      if (size <= max_bytes_) return size;
      unreadable_ = WhyTooLarge(size);
    } catch (const std::exception& failure) {
      unreadable_ = WhyUnreadable(failure);
    }
    return std::min(unread.size(), max_bytes_);
  }

  void Serve(Call& call) {
    const Methods::Method* method = methods_.Find(call.method);
    if (method == nullptr || IsThrift2(call.method, *outline_)) {
      const std::string reason = fmt::format(
          "Invalid method name: '{}'{}. hblite serves Thrift 1 as HBase 2.6 has it, and not Thrift "
          "2",
          Bytes::ToStringBinary(call.method),
          method == nullptr ? "" : " with Thrift 2's arguments");
      cluster_.log(reason);
      return Abort(call, TApplicationException::UNKNOWN_METHOD, reason);
    }
    try {
      method->serve(call);
    } catch (const idl::IllegalArgument& failure) {
      Raise(call, 2, "IllegalArgument", failure);
    } catch (const idl::AlreadyExists& failure) {
      Raise(call, 3, "AlreadyExists", failure);
    } catch (const std::runtime_error& failure) {
      if (call.admission.fault != control::FaultKind::kDropBefore) Fail(call, failure);
    }
  }

  void Fail(Call& call, const std::exception& failure) const {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error != nullptr && error->code() == ErrorCode::kIllegalArgument) {
      return Abort(call, TApplicationException::INTERNAL_ERROR,
                   fmt::format("Internal error processing {}: {}", call.method, error->what()));
    }
    const wire::JavaException java = rpc::Report(failure, cluster_.log);
    idl::IOError declared;
    declared.message = java.Trace();
    declared.canRetry = !java.java_class().do_not_retry;
    Raise(call, 1, "IOError", declared);
  }

  [[nodiscard]] std::string_view Unframed(std::string_view message) const {
    return message.substr(dialect_.framed ? kLengthBytes : 0);
  }

  void ReadHeader(std::string_view message, Call& call) {
    protocol::TMessageType type{};
    codec_->SetInput(Unframed(message));
    codec_->protocol().readMessageBegin(call.method, type, call.sequence);
  }

  net::Reply Finish(Call& call) {
    outline_.emplace(*codec_);
    wire::Buffer written = std::move(codec_->output());
    if (!dialect_.framed) return {std::move(written), std::move(call.rows)};
    net::Reply reply{.body = std::move(call.rows)};
    reply.head.AppendBigEndian(static_cast<std::uint32_t>(written.size() + reply.body.size()));
    reply.head.Append(written.view());
    return reply;
  }

  net::Reply HangUp(std::string_view start, const std::string& reason) {
    cluster_.log(reason);
    Call call{*codec_};
    try {
      ReadHeader(start, call);
    } catch (const std::exception&) {
      call.method.clear();  // The reason may still reach a client that checks no header.
    }
    // An IOError where the method has one, since happybase cannot print a TApplicationException.
    if (const Methods::Method* method = methods_.Find(call.method);
        method != nullptr && method->has_io_error) {
      Fail(call, Error(ErrorCode::kDoNotRetry, reason));
    } else {
      Abort(call, TApplicationException::PROTOCOL_ERROR, reason);
    }
    net::Reply reply = Finish(call);
    reply.close = true;
    return reply;
  }

  [[nodiscard]] net::Reply RefuseStranger(std::string_view start) const {
    const std::string reason =
        fmt::format("The Thrift port was sent '{}'. It serves {}, and not HTTP, TLS, SASL or JSON",
                    Bytes::ToStringBinary(start.substr(0, 16)), settings_.dialect.Name());
    cluster_.log(reason);
    net::Reply reply{.close = true};
    if (start.starts_with("POST ") || start.starts_with("GET ")) {
      reply.head.Append("HTTP/1.0 400 This port serves Thrift on plain TCP\r\n\r\n");
    }
    return reply;
  }

  [[nodiscard]] std::string WhyMismatched() const {
    return fmt::format(
        "The Thrift client uses {}, but the server {}. Change the client, or start the server with "
        "-D {}={} -D {}={}",
        dialect_.Name(), settings_.dialect.Name(), kFramedKey, dialect_.framed, kCompactKey,
        dialect_.compact);
  }

  [[nodiscard]] std::string WhyTooLarge(std::size_t bytes) const {
    const std::size_t prefix = settings_.dialect.framed ? kLengthBytes : 0;
    return fmt::format("A Thrift request of at least {} bytes is over the limit of {}: see {}",
                       bytes - prefix, max_bytes_ - prefix,
                       settings_.dialect.framed ? kMaxFrameKey : "hbase.ipc.max.request.size");
  }

  const Cluster& cluster_;
  const GatewaySettings& settings_;
  const Methods& methods_;
  const std::size_t max_bytes_ = settings_.dialect.framed ? kLengthBytes + settings_.max_frame_bytes
                                                          : cluster_.settings.max_request_bytes;
  net::Meter* const meter_ = this;

  Dialect dialect_;               // The client's.
  std::unique_ptr<Codec> codec_;  // Null until that is known.
  std::optional<Outline> outline_;
  std::string unreadable_;  // Why the message in hand could not be measured.
};

}  // namespace

std::unique_ptr<net::Session> NewSession(const Cluster& cluster, const GatewaySettings& settings,
                                         const Methods& methods) {
  return std::make_unique<ThriftSession>(cluster, settings, methods);
}

}  // namespace hblite::server::thrift
