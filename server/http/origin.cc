#include "server/http/origin.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "hblite/bytes.h"
#include "model/attribute.h"

namespace hblite::server::http {
namespace {

// Any port will do, since a container's may be published as another.
bool IsOurs(std::string_view host, std::string_view own_name) {
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  in6_addr address{};
  if (host.starts_with('[') && host.ends_with(']')) {
    return inet_pton(AF_INET6, std::string(host.substr(1, host.size() - 2)).c_str(), &address) == 1;
  }
  return inet_pton(AF_INET, std::string(host).c_str(), &address) == 1 ||
         EqualsIgnoringCase(host, "localhost") || EqualsIgnoringCase(host, own_name);
}

}  // namespace

std::optional<std::string> WhyForeign(const Request& request, std::string_view own_name) {
  const std::string_view host = request.host.value_or("");
  if (!IsOurs(host, own_name)) {
    return fmt::format(
        "The Host '{}' is not an IP address, localhost or the name given to --advertise",
        Bytes::ToStringBinary(host));
  }
  if (request.origin && !EqualsIgnoringCase(*request.origin, fmt::format("http://{}", host))) {
    return fmt::format("Requests from the Origin '{}' are refused",
                       Bytes::ToStringBinary(*request.origin));
  }
  // A link may lead to the inspector. Its page holds no data, and cannot be framed.
  if (request.method == "GET" && request.path == "/") return std::nullopt;
  if (request.fetch_site && request.fetch_site != "same-origin" && request.fetch_site != "none") {
    return "Requests that another site has made a browser send are refused";
  }
  return std::nullopt;
}

}  // namespace hblite::server::http
