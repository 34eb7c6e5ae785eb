#include "sasl/exchange.h"

#include "hblite/error.h"

#ifdef HBLITE_KERBEROS
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "hblite/bytes.h"
#include "sasl/gssapi.h"

namespace hblite::sasl {
namespace {

using gss::Api;
using gss::Call;

// What we tell a peer that we take: the most that three bytes can say. HBase's own clients and
// servers pay no heed, and send a message of any size as one token.
constexpr std::uint32_t kMaxTokenBytes = 0xFFFFFF;
constexpr std::uint32_t kTokenBytes = 64 << 10;  // What we send, unless the peer takes less.

[[noreturn]] void Refuse(const std::string& reason) {
  throw Error(ErrorCode::kAccessDenied, reason);
}

// Taken anew for each connection, so that a keytab can be replaced and a ticket renewed.
gss::Credential Acquire(const Identity& identity, gss_cred_usage_t usage) {
  const std::string file = "FILE:" + identity.keytab;
  // A keytab's tickets stay in this process, apart from those of its user.
  const std::string cache = fmt::format("MEMORY:hblite {} {}", identity.principal, file);
  std::vector<gss_key_value_element_desc> places;
  if (usage == GSS_C_ACCEPT) {
    places = {{"keytab", file.c_str()}};
  } else if (!identity.keytab.empty()) {
    places = {{"client_keytab", file.c_str()}, {"ccache", cache.c_str()}};
  }
  const gss_key_value_set_desc store{static_cast<OM_uint32>(places.size()), places.data()};
  gss_OID_set_desc mechanisms{1, gss::KerberosMechanism()};
  gss::Credential credential;
  Call(Api().acquire_cred_from, gss::Import(identity.principal).handle, GSS_C_INDEFINITE,
       &mechanisms, usage, places.empty() ? nullptr : &store, &credential.handle, nullptr, nullptr)
      .Check(places.empty() ? "There is no Kerberos ticket; run kinit, or give a keytab"
                            : "Cannot use the keytab " + identity.keytab);
  return credential;
}

std::string PrincipalOf(const gss::Credential& credential) {
  gss::Name name;
  Call(Api().inquire_cred, credential.handle, &name.handle, nullptr, nullptr, nullptr)
      .Check("Kerberos has no principal to use");
  return gss::Display(name);
}

std::uint8_t BitsOf(const Protections& protections) {
  std::uint8_t bits = 0;
  for (const Protection protection : protections) bits |= static_cast<std::uint8_t>(protection);
  return bits;
}

Protections ProtectionsOf(std::uint8_t bits) {
  Protections all{Protection::kAuthentication, Protection::kIntegrity, Protection::kPrivacy};
  std::erase_if(all, [&](Protection each) { return (bits & BitsOf({each})) == 0; });
  return all;
}

// The last message of each side: a byte of protections, three for the largest token that the side
// takes, and from a client perhaps a user to act as.
struct Terms {
  std::uint8_t protections;
  std::uint32_t max_token_bytes;
  std::string user;
};

// What the two ends have in common.
class Kerberos : public Exchange {
 public:
  [[nodiscard]] bool done() const final { return stage_ == Stage::kDone; }
  [[nodiscard]] const std::string& client() const final { return client_; }
  [[nodiscard]] Protection protection() const final { return protection_; }

  void Wrap(std::string_view bytes, wire::Buffer& frames) final {
    for (std::size_t begin = 0; begin < bytes.size(); begin += bytes_per_token_) {
      const gss::Buffer token = Seal(bytes.substr(begin, bytes_per_token_));
      frames.AppendBigEndian(static_cast<std::uint32_t>(token.handle.length));
      frames.Append(gss::View(token));
    }
  }

  std::string Unwrap(std::string_view token) final {
    gss_buffer_desc input = gss::Input(token);
    gss::Buffer bytes;
    int encrypted = 0;
    {
      const std::lock_guard lock(mutex_);
      // A token out of turn gives a status that is no error, but is not ok either.
      Call(Api().unwrap, context_.handle, &input, &bytes.handle, &encrypted, nullptr)
          .Check("A SASL frame was altered, repeated or moved");
    }
    if (protection_ == Protection::kPrivacy && encrypted == 0) {
      Refuse("A SASL frame is not encrypted, though privacy was agreed");
    }
    return std::string(gss::View(bytes));
  }

 protected:
  enum class Stage { kTicket, kProof, kTerms, kDone };

  explicit Kerberos(Protections protections) : protections_(std::move(protections)) {}

  std::string WriteTerms(std::uint8_t protections) {
    wire::Buffer terms;
    const bool may_wrap = protections != BitsOf({Protection::kAuthentication});
    terms.AppendBigEndian((std::uint32_t{protections} << 24) | (may_wrap ? kMaxTokenBytes : 0));
    return std::string(gss::View(Seal(terms.view())));
  }

  Terms ReadTerms(std::string_view token) {
    const std::string bytes = Unwrap(token);
    if (bytes.size() < 4) Refuse("The SASL message about protection is cut short");
    const auto word = wire::LoadBigEndian<std::uint32_t>(bytes.data());
    return {static_cast<std::uint8_t>(word >> 24), word & kMaxTokenBytes, bytes.substr(4)};
  }

  void Agree(Protection protection, const Terms& peer) {
    protection_ = protection;
    if (wraps()) {
      // Some peers say 0 for no limit.
      const std::uint32_t limit = peer.max_token_bytes == 0 ? kTokenBytes : peer.max_token_bytes;
      Call(Api().wrap_size_limit, context_.handle, protection == Protection::kPrivacy,
           GSS_C_QOP_DEFAULT, std::min(limit, kTokenBytes), &bytes_per_token_)
          .Check("Kerberos cannot protect this connection");
      if (bytes_per_token_ == 0) Refuse(fmt::format("SASL frames cannot fit in {} bytes", limit));
    }
    stage_ = Stage::kDone;
  }

  const Protections protections_;
  Stage stage_ = Stage::kTicket;
  std::string client_;
  gss::Context context_;

 private:
  gss::Buffer Seal(std::string_view bytes) {
    gss_buffer_desc input = gss::Input(bytes);
    gss::Buffer token;
    const std::lock_guard lock(mutex_);
    Call(Api().wrap, context_.handle, protection_ == Protection::kPrivacy, GSS_C_QOP_DEFAULT,
         &input, nullptr, &token.handle)
        .Check("Kerberos cannot protect a message");
    return token;
  }

  Protection protection_ = Protection::kAuthentication;
  OM_uint32 bytes_per_token_ = 0;
  std::mutex mutex_;  // A context is for one thread at a time.
};

class Initiator final : public Kerberos {
 public:
  Initiator(Identity identity, std::string server, Protections protections)
      : Kerberos(std::move(protections)),
        identity_(std::move(identity)),
        server_(std::move(server)) {}

  std::optional<std::string> Step(std::string_view token) override {
    if (stage_ == Stage::kTerms) return Choose(ReadTerms(token));
    if (stage_ == Stage::kTicket) credential_ = Acquire(identity_, GSS_C_INITIATE);
    constexpr OM_uint32 kFlags = GSS_C_MUTUAL_FLAG | GSS_C_REPLAY_FLAG | GSS_C_SEQUENCE_FLAG |
                                 GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
    gss_buffer_desc input = gss::Input(token);
    gss::Buffer output;
    const gss::Status status =
        Call(Api().init_sec_context, credential_.handle, &context_.handle,
             gss::Import(server_).handle, gss::KerberosMechanism(), kFlags, GSS_C_INDEFINITE,
             GSS_C_NO_CHANNEL_BINDINGS, &input, nullptr, &output.handle, nullptr, nullptr);
    if (status.major == GSS_S_CONTINUE_NEEDED) {
      stage_ = Stage::kProof;
    } else {
      status.Check("Cannot authenticate to " + server_);
      client_ = PrincipalOf(credential_);
      stage_ = Stage::kTerms;
    }
    return std::string(gss::View(output));
  }

 private:
  std::string Choose(const Terms& offer) {
    const auto chosen = std::ranges::find_if(
        protections_, [&](Protection each) { return (offer.protections & BitsOf({each})) != 0; });
    if (chosen == protections_.end()) {
      Refuse(fmt::format("hbase.rpc.protection is {} here, but {} on the server",
                         ToString(protections_), ToString(ProtectionsOf(offer.protections))));
    }
    std::string choice = WriteTerms(BitsOf({*chosen}));
    Agree(*chosen, offer);
    return choice;
  }

  const Identity identity_;
  const std::string server_;
  gss::Credential credential_;
};

class Acceptor final : public Kerberos {
 public:
  Acceptor(std::vector<Identity> servers, Protections protections)
      : Kerberos(std::move(protections)), servers_(std::move(servers)) {}

  std::optional<std::string> Step(std::string_view token) override {
    if (stage_ == Stage::kTerms) {
      Confirm(ReadTerms(token));
      return std::nullopt;
    }
    if (stage_ == Stage::kTicket) {
      stage_ = Stage::kProof;
      // A client that does not ask for the proof gets the terms at once.
      if (std::string proof = ReadTicket(token); !proof.empty()) return proof;
    } else if (!token.empty()) {
      Refuse("The second SASL message must be empty");
    }
    stage_ = Stage::kTerms;
    return WriteTerms(BitsOf(protections_));
  }

 private:
  std::string ReadTicket(std::string_view token) {
    // MIT takes an empty token as a call for SPNEGO, which is another mechanism.
    if (token.empty()) Refuse("The first SASL message holds no Kerberos ticket");
    std::string causes;
    for (const Identity& server : servers_) {
      gss_buffer_desc input = gss::Input(token);
      gss::Name client;
      gss::Buffer proof;
      OM_uint32 flags = 0;
      context_ = {};
      const gss::Status status =
          Call(Api().accept_sec_context, &context_.handle, Acquire(server, GSS_C_ACCEPT).handle,
               &input, GSS_C_NO_CHANNEL_BINDINGS, &client.handle, nullptr, &proof.handle, &flags,
               nullptr, nullptr);
      if (status.ok()) {
        if ((flags & GSS_C_ANON_FLAG) != 0) Refuse("An anonymous Kerberos ticket is not accepted");
        client_ = gss::Display(client);
        return std::string(gss::View(proof));
      }
      causes += (causes.empty() ? "" : "; ") + status.Cause();
    }
    Refuse("The Kerberos ticket is not accepted: " + Bytes::ToStringBinary(causes));
  }

  void Confirm(const Terms& choice) {
    const auto chosen = static_cast<Protection>(choice.protections);
    if (std::ranges::find(protections_, chosen) == protections_.end()) {
      Refuse("The client chose a protection other than " + ToString(protections_));
    }
    if (!choice.user.empty() && choice.user != client_) {
      Refuse(fmt::format("{} may not act as {}", Bytes::ToStringBinary(client_),
                         Bytes::ToStringBinary(choice.user)));
    }
    Agree(chosen, choice);
  }

  const std::vector<Identity> servers_;
};

}  // namespace

std::string CheckServer(const Identity& server) {
  return PrincipalOf(Acquire(server, GSS_C_ACCEPT));
}

std::unique_ptr<Exchange> Initiate(const Identity& client, const std::string& server_principal,
                                   Protections protections) {
  return std::make_unique<Initiator>(client, server_principal, std::move(protections));
}

std::unique_ptr<Exchange> Accept(std::vector<Identity> servers, Protections protections) {
  return std::make_unique<Acceptor>(std::move(servers), std::move(protections));
}

}  // namespace hblite::sasl
#else
namespace hblite::sasl {
namespace {

[[noreturn]] void Refuse() {
  throw Error(ErrorCode::kUnsupported, "This hblite was built with HBLITE_KERBEROS off");
}

}  // namespace

std::string CheckServer(const Identity&) { Refuse(); }
std::unique_ptr<Exchange> Initiate(const Identity&, const std::string&, Protections) { Refuse(); }
std::unique_ptr<Exchange> Accept(std::vector<Identity>, Protections) { Refuse(); }

}  // namespace hblite::sasl
#endif
