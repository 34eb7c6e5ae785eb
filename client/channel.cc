#include "client/channel.h"

#include <fmt/ranges.h>

#include <array>
#include <set>

#include "client/socket.h"
#include "hblite/bytes.h"
#include "wire/field_reader.h"
#include "wire/proto/rpc.pb.h"

namespace hblite::client {
namespace {

namespace pb = hbase::pb;
using namespace std::literals;

constexpr std::uint32_t kNoCall = 0xFFFFFFFF;
constexpr std::size_t kFirstReadBytes = 8 << 10;
constexpr std::size_t kMaxSaslBytes = 1 << 20;
constexpr std::size_t kSealBytes = 1 << 10;  // More than Kerberos adds to what it wraps.
constexpr std::int32_t kSwitchToSimple = -88;

// A socket that has rested for this long is checked before use, in case its server has gone.
constexpr auto kTrustedRest = 1ms;

// Shorter than the two minutes after which HBase, or a firewall, may drop it.
constexpr auto kLongestRest = 60s;

void AppendDelimited(const Message& message, wire::Buffer& to) {
  using google::protobuf::io::CodedOutputStream;
  const std::size_t size = message.ByteSizeLong();
  auto* at =
      reinterpret_cast<std::uint8_t*>(to.Extend(CodedOutputStream::VarintSize64(size) + size));
  message.SerializeWithCachedSizesToArray(CodedOutputStream::WriteVarint64ToArray(size, at));
}

std::string ConnectionHeader(Service service, const std::string& user) {
  constexpr std::array kNames = {"ClientService", "AdminService", "MasterService",
                                 "ClientMetaService"};
  pb::ConnectionHeader header;
  header.mutable_user_info()->set_effective_user(user);
  header.set_service_name(kNames.at(static_cast<std::size_t>(service)));
  // With any other codec a server strips each cell's TTL.
  header.set_cell_block_codec_class("org.apache.hadoop.hbase.codec.KeyValueCodecWithTags");
  // HBase requires five more strings here, which may be empty. Our own server does not.
  pb::VersionInfo& version = *header.mutable_version_info();
  version.ParsePartialFromString("\x12\0\x1a\0\x22\0\x2a\0\x32\0"s);
  version.set_version("2.6.0");
  return header.SerializeAsString();
}

}  // namespace

void ParseReply(std::string_view bytes, Message& message) {
  if (!message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !message.IsInitialized()) {
    ThrowBadReply("it is no " + message.GetTypeName());
  }
}

// One socket, for one service.
class Channel {
 public:
  Channel(const Context& context, const Address& server, Service service, Time deadline)
      : service(service), context_(context), socket_(context, server, deadline) {}

  void Greet(Time deadline) {
    if (context_.settings.kerberos) {
      LogIn(deadline);
    } else {
      greeting_ = "HBas\0\x50"sv;
    }
    greeting_ += Sized(ConnectionHeader(service, sasl_ ? sasl_->client() : context_.settings.user));
  }

  void Send(const char* method, const Message& request, std::string_view cells, Time deadline) {
    pb::RequestHeader header;
    call_id_ = call_id_ % std::numeric_limits<std::int32_t>::max() + 1;
    header.set_call_id(call_id_);
    header.set_method_name(method);
    header.set_request_param(true);
    if (!cells.empty()) header.mutable_cell_block_meta()->set_length(cells.size());
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Now()).count();
    header.set_timeout(std::clamp<std::int64_t>(left, 1, std::numeric_limits<int>::max()));

    wire::Buffer head;
    head.Append(std::exchange(greeting_, {}));
    const std::size_t start = head.size();
    head.Extend(4);
    AppendDelimited(header, head);
    AppendDelimited(request, head);
    const std::size_t size = head.size() - start - 4 + cells.size();
    if (size > std::numeric_limits<std::int32_t>::max()) {
      throw Error(ErrorCode::kDoNotRetry, fmt::format("A request of {} bytes is too large", size));
    }
    wire::StoreBigEndian(const_cast<char*>(head.view().data()) + start,
                         static_cast<std::uint32_t>(size));
    try {
      Write(head.view(), cells, deadline);
    } catch (const Failure&) {
      // A server may say why it refuses a request, and close, before it has read it all.
      if (socket_.Peek() != Socket::Input::kBytes) throw;
      cut_short_ = true;
    }
  }

  std::string_view Receive(Message& response, wire::Buffer& frame, Time deadline) {
    ReadFrame(frame, deadline);
    pb::ResponseHeader header;
    std::string_view message;
    std::string_view cells;
    try {
      wire::FieldReader fields(frame.view().substr(4), "it");
      ParseReply(fields.Delimited(), header);
      if (!header.has_exception()) {
        message = fields.Delimited();
        cells = fields.Bytes(header.cell_block_meta().length());
      }
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kIo) throw;
      ThrowBadReply(error.what());
    }
    const bool ours = header.call_id() == call_id_;
    if (header.has_exception()) {
      const pb::ExceptionResponse& exception = header.exception();
      in_step = ours && !cut_short_ &&
                !exception.exception_class_name().ends_with("RequestTooBigException");
      ThrowJava(exception.exception_class_name(), exception.stack_trace(),
                !exception.do_not_retry());
    }
    if (!ours) ThrowBadReply("it answers another call");
    ParseReply(message, response);
    in_step = !cut_short_;
    return cells;
  }

  [[nodiscard]] const Socket& socket() const { return socket_; }

  const Service service;
  bool in_step = false;  // The last call was answered, so the socket can take another.
  Time last_used;

 private:
  void Write(std::string_view head, std::string_view tail, Time deadline) {
    if (!sasl_ || !sasl_->wraps()) return socket_.Send(head, tail, deadline);
    wire::Buffer frames;
    sasl_->Wrap(head, frames);
    if (!tail.empty()) sasl_->Wrap(tail, frames);
    socket_.Send(frames.view(), {}, deadline);
  }

  void Read(std::size_t total, std::size_t ahead, wire::Buffer& frame, Time deadline) try {
    while (frame.size() < total) {
      if (sasl_ && sasl_->wraps()) {
        const std::size_t max = context_.settings.max_reply_bytes + kSealBytes;
        frame.Append(sasl_->Unwrap(socket_.ReceiveSized(max, deadline)));
        if (frame.size() < total && Now() >= deadline) ThrowBadReply("it does not end");
      } else {
        socket_.Receive(total - frame.size(), total - frame.size() + ahead, frame, deadline);
      }
    }
  } catch (Failure& failure) {
    failure.may_have_applied = true;
    throw;
  }

  void ReadFrame(wire::Buffer& frame, Time deadline) {
    frame.Truncate(0);
    Read(4, kFirstReadBytes, frame, deadline);
    const std::size_t size = wire::LoadBigEndian<std::uint32_t>(frame.view().data());
    if (size > context_.settings.max_reply_bytes) {
      throw Error(ErrorCode::kIo,
                  fmt::format("{} announced a reply of {} bytes, over the limit of {}; see "
                              "hblite.client.max.reply.size",
                              socket_.peer().ToString(), size, context_.settings.max_reply_bytes));
    }
    Read(4 + size, 0, frame, deadline);
    cut_short_ = cut_short_ || frame.size() > 4 + size;
    frame.Truncate(4 + size);
  }

  // Where the configuration allows several, HBase 2.6 says which is its own.
  [[nodiscard]] std::string ServerPrincipal(Time deadline) const {
    const Settings& settings = context_.settings;
    std::set<std::string> allowed;
    const auto allow = [&](const std::vector<std::string>& principals) {
      for (const std::string& principal : principals) {
        allowed.insert(sasl::ExpandHost(principal, socket_.peer().host));
      }
    };
    if (service != Service::kMaster) allow(settings.region_server_principals);
    if (service >= Service::kMaster) allow(settings.master_principals);
    if (allowed.size() == 1) return *allowed.begin();

    Channel question(context_, socket_.peer(), service, deadline);
    question.socket_.Send("Securi", {}, deadline);
    question.call_id_ = kNoCall;
    pb::SecurityPreamableResponse answer;
    try {
      wire::Buffer frame;
      question.Receive(answer, frame, deadline);
    } catch (const Error&) {
      return *allowed.begin();
    }
    if (allowed.contains(answer.server_principal())) return answer.server_principal();
    throw Error(ErrorCode::kAccessDenied,
                fmt::format("{} is {}, which is none of {}", socket_.peer().ToString(),
                            Bytes::ToStringBinary(answer.server_principal().substr(0, 256)),
                            fmt::join(allowed, ", ")));
  }

  void LogIn(Time deadline) {
    const Settings& settings = context_.settings;
    sasl_ = sasl::Initiate(settings.identity, ServerPrincipal(deadline), settings.protections);
    std::string challenge;
    for (std::string_view preamble = "HBas\0\x51"sv;; preamble = {}) {
      socket_.Send(preamble, Sized(sasl_->Step(challenge).value_or("")), deadline);
      if (sasl_->done()) return;
      if (socket_.ReceiveInteger(deadline) != 0) {
        const std::string java_class = socket_.ReceiveSized(kMaxSaslBytes, deadline);
        const std::string reason = socket_.ReceiveSized(kMaxSaslBytes, deadline);
        RefuseLogin(
            Bytes::ToStringBinary(fmt::format("{}: {}", java_class, reason).substr(0, 1000)));
      }
      const std::int32_t size = socket_.ReceiveInteger(deadline);
      if (size == kSwitchToSimple && !preamble.empty()) {
        if (settings.may_fall_back) return sasl_.reset();
        RefuseLogin(
            "it has no Kerberos, and hbase.ipc.client.fallback-to-simple-auth-allowed is false");
      }
      if (static_cast<std::uint32_t>(size) > kMaxSaslBytes) ThrowBadReply("its token is too long");
      wire::Buffer token;
      socket_.Receive(size, size, token, deadline);
      challenge = token.view();
    }
  }

  [[noreturn]] void RefuseLogin(std::string_view reason) const {
    throw Error(ErrorCode::kAccessDenied,
                fmt::format("Cannot log in to {}: {}", socket_.peer().ToString(), reason));
  }

  const Context& context_;
  Socket socket_;
  std::unique_ptr<sasl::Exchange> sasl_;
  std::string greeting_;  // Goes with the first request.
  std::uint32_t call_id_ = 0;
  bool cut_short_ = false;
};

Channels::Channels(const Context& context) : context_(context) {}
Channels::~Channels() = default;

void Channels::CloseIdle() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

std::unique_ptr<Channel> Channels::Take(const Address& server, Service service, Time deadline) {
  context_.ThrowIfClosed();
  for (;;) {
    std::unique_lock lock(mutex_);
    auto& idle = idle_[server][service];
    if (idle.empty()) break;
    std::unique_ptr<Channel> channel = std::move(idle.back());
    idle.pop_back();
    lock.unlock();
    const auto rest = Now() - channel->last_used;
    if (rest < kTrustedRest ||
        (rest < kLongestRest && channel->socket().Peek() == Socket::Input::kNothing)) {
      return channel;
    }
  }
  auto channel = std::make_unique<Channel>(context_, server, service, deadline);
  channel->Greet(deadline);
  return channel;
}

void Channels::Give(std::unique_ptr<Channel> channel) {
  const Time now = channel->last_used = Now();
  const std::lock_guard lock(mutex_);
  if (context_.closed) return;
  if (now >= next_sweep_) CloseExpired(now);
  auto& idle = idle_[channel->socket().peer()][channel->service];
  idle.push_back(std::move(channel));
}

void Channels::CloseExpired(Time now) {
  next_sweep_ = now + kLongestRest / 4;
  for (auto& [server, services] : idle_) {
    for (auto& [service, idle] : services) {
      std::erase_if(idle, [&](const auto& each) { return now - each->last_used >= kLongestRest; });
    }
    std::erase_if(services, [](const auto& entry) { return entry.second.empty(); });
  }
  std::erase_if(idle_, [](const auto& entry) { return entry.second.empty(); });
}

Call::Call(Channels& channels, const Address& server, Method method, const Message& request,
           std::string_view cells, Time deadline)
    : channels_(&channels) {
  try {
    channel_ = channels.Take(server, method.service, deadline);
  } catch (Failure& failure) {
    failure.may_have_applied = false;
    throw;
  }
  channel_->in_step = false;
  channel_->Send(method.name, request, cells, deadline);
}

Call::Call(Call&& other) noexcept = default;

Call::~Call() {
  if (channel_ && channel_->in_step) channels_->Give(std::move(channel_));
}

std::string_view Call::Finish(Message& response, wire::Buffer& frame, Time deadline) {
  return channel_->Receive(response, frame, deadline);
}

}  // namespace hblite::client
