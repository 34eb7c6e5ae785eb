// sasl/exchange.h: SASL's GSSAPI mechanism (RFC 4752) over Kerberos, for both ends of a connection.
//
//   client: a ticket for the server          server: proof that it could read the ticket
//   client: nothing                          server: the protections that it offers, signed
//   client: the one that it chooses, signed
//
// Under integrity and privacy all later bytes travel in frames: a u32 length, then a token. Frames
// are numbered, and need not begin or end where messages do.
//
// MIT Kerberos is loaded when first used. Failures throw kAccessDenied with its words for the
// cause, or kUnsupported if the library is missing or was left out of the build.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/buffer.h"

namespace hblite::sasl {

// The values are the RFC's bits.
enum class Protection : std::uint8_t { kAuthentication = 1, kIntegrity = 2, kPrivacy = 4 };

// Those that are acceptable, the preferred one first.
using Protections = std::vector<Protection>;

// From and to the value of hbase.rpc.protection, such as "privacy,integrity".
Protections ParseProtections(std::string_view text);
std::string ToString(const Protections& protections);

struct Identity {
  std::string principal{};  // Empty for the first in the keytab, or that of the ticket cache.
  std::string keytab{};     // A client may leave it empty, and use what `kinit` got.
};

// Replaces the _HOST of "hbase/_HOST@REALM" with the canonical name of `host`, as Java clients do.
std::string ExpandHost(const std::string& principal, const std::string& host);

// Returns the principal in full. Throws unless the keytab holds its key.
std::string CheckServer(const Identity& server);

class Exchange {
 public:
  virtual ~Exchange() = default;

  // Takes the peer's token, or none for a client's first step. Returns the token to send, which may
  // be empty; only the server's last step has none. A client's first step may wait for the KDC.
  virtual std::optional<std::string> Step(std::string_view token) = 0;
  [[nodiscard]] virtual bool done() const = 0;

  // The rest is for once it is done.
  [[nodiscard]] virtual const std::string& client() const = 0;  // Its principal.
  [[nodiscard]] virtual Protection protection() const = 0;
  [[nodiscard]] bool wraps() const { return protection() != Protection::kAuthentication; }

  // Appends frames, with their lengths. They must be sent in the order that they were made.
  virtual void Wrap(std::string_view bytes, wire::Buffer& frames) = 0;

  // Takes the next frame without its length, and throws if it was altered, repeated or moved. One
  // thread may unwrap while another wraps.
  virtual std::string Unwrap(std::string_view token) = 0;
};

std::unique_ptr<Exchange> Initiate(const Identity& client, const std::string& server_principal,
                                   Protections protections);

// Accepts a ticket for any of `servers`.
std::unique_ptr<Exchange> Accept(std::vector<Identity> servers, Protections protections);

}  // namespace hblite::sasl
