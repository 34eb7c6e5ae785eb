#include "server/security.h"

#include <fmt/core.h>

#include "config/keys.h"
#include "hblite/bytes.h"
#include "hblite/error.h"
#include "model/attribute.h"

namespace hblite::server {

std::optional<Security> Security::From(const Attributes& configuration) {
  if (const auto unsupported = config::Unsupported(configuration); !unsupported.empty()) {
    std::string message;
    for (const std::string& sentence : unsupported) message += sentence + ". ";
    throw Error(ErrorCode::kUnsupported,
                message + "To serve without, override with -D, or pass --no-env");
  }
  const auto text = [&](std::string_view key, const std::string& otherwise = "") {
    const auto found = configuration.find(key);
    return found == configuration.end() || found->second.empty() ? otherwise : found->second;
  };
  const sasl::Identity master{text("hbase.master.kerberos.principal"),
                              text("hbase.master.keytab.file")};
  const sasl::Identity region_server{
      text("hbase.regionserver.kerberos.principal", master.principal),
      text("hbase.regionserver.keytab.file", master.keytab)};

  // HBase takes any word but "kerberos" for "simple", so that a slip would open the server.
  const std::string method =
      text("hbase.security.authentication", region_server.keytab.empty() ? "simple" : "kerberos");
  if (EqualsIgnoringCase(method, "simple")) return std::nullopt;
  if (!EqualsIgnoringCase(method, "kerberos")) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("hbase.security.authentication must be simple or kerberos, not '{}'",
                            Bytes::ToStringBinary(method)));
  }
  if (region_server.keytab.empty()) {
    throw Error(ErrorCode::kDoNotRetry,
                "hbase.security.authentication is kerberos, but there is no keytab. Pass --keytab, "
                "or override the key with -D, or pass --no-env");
  }
  return Security{region_server,
                  {master.principal.empty() ? region_server.principal : master.principal,
                   master.keytab.empty() ? region_server.keytab : master.keytab},
                  sasl::ParseProtections(text("hbase.rpc.protection"))};
}

void Security::Resolve(const std::string& host) {
  for (sasl::Identity* identity : {&region_server, &master}) {
    identity->principal = sasl::ExpandHost(identity->principal, host);
    identity->principal = sasl::CheckServer(*identity);
  }
}

}  // namespace hblite::server
