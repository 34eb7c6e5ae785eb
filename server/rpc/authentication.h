// server/rpc/authentication.h: what comes between a connection's preamble and its header.
//
//   client: u32 length | token
//   server: u32 0 | u32 length | token        or, before it closes,
//           u32 1 | u32 length | exception class | u32 length | message
//
// A server without Kerberos answers with the length -88, which asks the client to go on without.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "server/cluster.h"
#include "wire/proto/rpc.pb.h"

namespace hblite::server::rpc {

class Authentication {
 public:
  // Active Directory's largest ticket fits.
  static constexpr std::size_t kMaxTokenBytes = 64 << 10;

  explicit Authentication(const Cluster& cluster);
  ~Authentication();

  // Takes the preamble's last byte. Throws kAccessDenied if the client offers no proof, and must.
  net::Reply Start(char method);

  // Until it is done, each message is a token.
  [[nodiscard]] bool done() const { return done_; }
  net::Reply Step(std::string_view token);
  [[nodiscard]] net::Reply RefuseToken(net::Refusal why, std::size_t bytes) const;

  // Null unless integrity or privacy was agreed.
  [[nodiscard]] net::Wrapping* wrapping() const;

  // Throws kAccessDenied if the header claims another user, or asks for another cipher.
  void Check(const pb::ConnectionHeader& header) const;

 private:
  class Kerberos;

  [[nodiscard]] net::Reply Fail(std::string_view java_class, std::string_view reason) const;

  const Cluster& cluster_;
  std::unique_ptr<Kerberos> kerberos_;
  bool done_ = false;
};

}  // namespace hblite::server::rpc
