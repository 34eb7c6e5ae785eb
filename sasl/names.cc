// The names in HBase's security keys, which need no Kerberos library.
#include <fmt/core.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "hblite/bytes.h"
#include "hblite/error.h"
#include "model/attribute.h"
#include "sasl/exchange.h"

namespace hblite::sasl {
namespace {

struct Level {
  Protection protection;
  std::string_view name;
  std::string_view sasl_name;  // HBase takes it too.
};

constexpr std::array kLevels{Level{Protection::kAuthentication, "authentication", "auth"},
                             Level{Protection::kIntegrity, "integrity", "auth-int"},
                             Level{Protection::kPrivacy, "privacy", "auth-conf"}};

// The name that the host's address maps back to, or else `host` itself.
std::string CanonicalName(const std::string& host) {
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, nullptr, &found) != 0) return host;
  std::array<char, NI_MAXHOST> name{};
  const int status = getnameinfo(found->ai_addr, found->ai_addrlen, name.data(), name.size(),
                                 nullptr, 0, NI_NAMEREQD);
  freeaddrinfo(found);
  return status == 0 ? name.data() : host;
}

}  // namespace

Protections ParseProtections(std::string_view text) {
  if (text.empty()) return {Protection::kAuthentication};
  Protections protections;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::string_view word = text.substr(begin, text.find(',', begin) - begin);
    const auto* level = std::ranges::find_if(kLevels, [&](const Level& each) {
      return EqualsIgnoringCase(word, each.name) || word == each.sasl_name;
    });
    if (level == kLevels.end()) {
      throw Error(ErrorCode::kDoNotRetry,
                  fmt::format("hbase.rpc.protection must be authentication, integrity or privacy, "
                              "or several with commas between, not '{}'",
                              Bytes::ToStringBinary(text)));
    }
    protections.push_back(level->protection);
    begin += word.size() + 1;
  }
  return protections;
}

std::string ToString(const Protections& protections) {
  std::string text;
  for (const Protection protection : protections) {
    if (!text.empty()) text += ',';
    text += std::ranges::find(kLevels, protection, &Level::protection)->name;
  }
  return text;
}

std::string ExpandHost(const std::string& principal, const std::string& host) {
  const std::size_t slash = principal.find('/');
  const std::size_t realm = std::min(principal.find('@'), principal.size());
  if (slash > realm || principal.substr(slash, realm - slash) != "/_HOST") return principal;
  std::string name = CanonicalName(host);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return principal.substr(0, slash + 1) + name + principal.substr(realm);
}

}  // namespace hblite::sasl
