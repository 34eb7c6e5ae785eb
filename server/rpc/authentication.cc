#include "server/rpc/authentication.h"

#include <fmt/core.h>

#include "hblite/bytes.h"
#include "server/net/dispatcher.h"
#include "wire/java_exception.h"

namespace hblite::server::rpc {
namespace {

constexpr char kSimple = 0x50;
constexpr char kKerberos = 0x51;
constexpr char kDelegationToken = 0x52;

constexpr std::int32_t kSuccess = 0;
constexpr std::int32_t kFailure = 1;
constexpr std::int32_t kSwitchToSimple = -88;

// The client logs in again and retries, which cures a ticket that has expired.
constexpr std::string_view kSaslException = "javax.security.sasl.SaslException";

void AppendSized(wire::Buffer& buffer, std::string_view bytes) {
  buffer.AppendBigEndian(static_cast<std::uint32_t>(bytes.size()));
  buffer.Append(bytes);
}

std::vector<sasl::Identity> IdentitiesOf(const Security& security) {
  if (security.master.principal == security.region_server.principal) {
    return {security.region_server};
  }
  return {security.region_server, security.master};
}

}  // namespace

class Authentication::Kerberos final : public net::Wrapping {
 public:
  explicit Kerberos(const Cluster& cluster)
      : exchange(sasl::Accept(IdentitiesOf(*cluster.security), cluster.security->protections)),
        max_request_bytes_(cluster.settings.max_request_bytes) {}

  // Java's client wraps a whole request in one frame, perhaps with the connection's header.
  [[nodiscard]] std::size_t max_frame_bytes() const override {
    return max_request_bytes_ + kMaxTokenBytes;
  }
  void Wrap(std::string_view bytes, wire::Buffer& frames) override {
    exchange->Wrap(bytes, frames);
  }
  std::string Unwrap(std::string_view frame) override { return exchange->Unwrap(frame); }

  const std::unique_ptr<sasl::Exchange> exchange;

 private:
  const std::size_t max_request_bytes_;
};

Authentication::Authentication(const Cluster& cluster) : cluster_(cluster) {}

Authentication::~Authentication() = default;

net::Reply Authentication::Start(char method) {
  if (method != kSimple && method != kKerberos && method != kDelegationToken) {
    throw wire::JavaException(wire::kBadAuth,
                              fmt::format("The authentication method {} is not supported",
                                          int{static_cast<unsigned char>(method)}));
  }
  net::Reply reply;
  if (!cluster_.security) {
    done_ = method == kSimple;
    if (done_) return reply;
    reply.head.AppendBigEndian(kSuccess);
    reply.head.AppendBigEndian(kSwitchToSimple);
  } else if (method == kSimple) {
    throw Error(ErrorCode::kAccessDenied,
                "Authentication is required: set hbase.security.authentication to kerberos");
  } else if (method == kDelegationToken) {
    return Fail(wire::JavaClassOf(ErrorCode::kAccessDenied).name,
                "Delegation tokens are not supported; log in with a keytab or a ticket");
  } else {
    kerberos_ = std::make_unique<Kerberos>(cluster_);
  }
  return reply;
}

net::Reply Authentication::Step(std::string_view token) {
  net::Reply reply;
  if (!cluster_.security) {
    done_ = true;  // The client sent this before it heard that we want none.
    return reply;
  }
  if (!kerberos_) return Fail(kSaslException, "This connection has been refused");
  net::WillWait();  // Kerberos reads the keytab, and writes to its replay cache.
  try {
    if (const std::optional<std::string> answer = kerberos_->exchange->Step(token)) {
      reply.head.AppendBigEndian(kSuccess);
      AppendSized(reply.head, *answer);
    }
  } catch (const Error& error) {
    kerberos_.reset();
    return Fail(kSaslException, error.what());
  }
  done_ = kerberos_->exchange->done();
  return reply;
}

net::Reply Authentication::RefuseToken(net::Refusal why, std::size_t bytes) const {
  if (why != net::Refusal::kTooLarge) return Fail(kSaslException, "The server is too busy");
  return Fail(kSaslException, fmt::format("A SASL token of {} bytes is over the limit of {}", bytes,
                                          kMaxTokenBytes));
}

net::Wrapping* Authentication::wrapping() const {
  return kerberos_ && kerberos_->exchange->wraps() ? kerberos_.get() : nullptr;
}

void Authentication::Check(const pb::ConnectionHeader& header) const {
  if (!kerberos_) return;
  const sasl::Exchange& exchange = *kerberos_->exchange;
  if (header.has_user_info() && header.user_info().effective_user() != exchange.client()) {
    throw Error(ErrorCode::kAccessDenied,
                fmt::format("Proxy users are not supported: {} may not act as {}",
                            Bytes::ToStringBinary(exchange.client()),
                            Bytes::ToStringBinary(header.user_info().effective_user())));
  }
  // The client would wait for a key. At the other levels it only mentions the cipher.
  if (header.has_rpc_crypto_cipher_transformation() &&
      exchange.protection() == sasl::Protection::kPrivacy) {
    throw Error(ErrorCode::kAccessDenied,
                "hbase.rpc.crypto.encryption.aes.enabled is not supported");
  }
}

net::Reply Authentication::Fail(std::string_view java_class, std::string_view reason) const {
  cluster_.log(fmt::format("Closing a connection: {}", reason));
  net::Reply reply{.close = true};
  reply.head.AppendBigEndian(kFailure);
  AppendSized(reply.head, java_class);
  AppendSized(reply.head, reason);
  return reply;
}

}  // namespace hblite::server::rpc
