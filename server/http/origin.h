// server/http/origin.h: keeps web pages away from the HTTP port.
//
// A browser will send a page's request to any address, loopback included. It then names the page in
// Origin or Sec-Fetch-Site. A page can pass for our own by pointing its DNS name at us, but then
// that name is in Host.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/http/listener.h"

namespace hblite::server::http {

// Why the request is to be refused, if it is. `own_name` is the host that clients are told to dial.
std::optional<std::string> WhyForeign(const Request& request, std::string_view own_name);

}  // namespace hblite::server::http
