// server/security.h: whether clients must authenticate, and to whom. docs/kerberos.md has the keys.
#pragma once

#include <optional>
#include <string>

#include "hblite/schema.h"
#include "sasl/exchange.h"

namespace hblite::server {

struct Security {
  // Empty for a server without Kerberos. Throws kDoNotRetry for a bad value, and kUnsupported if a
  // key asks for something that hblite lacks: serving without it would not be what was meant.
  static std::optional<Security> From(const Attributes& configuration);

  // Completes the principals for the host that clients dial. Throws if a keytab lacks one.
  void Resolve(const std::string& host);

  // One port serves both, so it takes a ticket for either.
  sasl::Identity region_server;
  sasl::Identity master;
  sasl::Protections protections;
};

}  // namespace hblite::server
