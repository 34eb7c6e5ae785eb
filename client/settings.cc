#include "client/settings.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "hblite/bytes.h"
#include "io/stderr_log.h"
#include "model/attribute.h"

namespace hblite::client {
namespace {

using std::chrono::milliseconds;

[[noreturn]] void Refuse(const std::string& reason) {
  throw Error(ErrorCode::kIllegalArgument, reason);
}

std::string Quoted(std::string_view text) {
  return "'" + Bytes::ToStringBinary(text.substr(0, 256)) + "'";
}

// Takes what comes before `separator`, or all, off the front.
std::string_view TakeUntil(std::string_view& text, std::string_view separator) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), front.size() + separator.size()));
  return front;
}

std::vector<std::string> SplitList(std::string_view text) {
  std::vector<std::string> items;
  while (!text.empty()) {
    std::string_view item = TakeUntil(text, ",");
    item.remove_prefix(std::min(item.size(), item.find_first_not_of(" \t\r\n")));
    item = item.substr(0, item.find_last_not_of(" \t\r\n") + 1);
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const char* digits = text.data() + i + 1;
      if (i + 2 >= text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
        Refuse("In a URL, % must be followed by two hexadecimal digits: " + Quoted(text));
      }
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

// A configuration may hold a whole site's keys, but a stray one in a URL is a slip.
class Keys {
 public:
  Keys(std::string_view query, const Attributes& configuration) : configuration_(configuration) {
    while (!query.empty()) {
      std::string_view pair = TakeUntil(query, "&");
      const std::string key = PercentDecoded(TakeUntil(pair, "="));
      unread_[key] = PercentDecoded(pair);
    }
  }

  std::string Text(const std::string& key, const std::string& otherwise = {}) {
    if (auto entry = unread_.extract(key)) return entry.mapped();
    const auto found = configuration_.find(key);
    return found == configuration_.end() ? otherwise : found->second;
  }

  std::int64_t Integer(const std::string& key, std::int64_t otherwise, std::int64_t min) {
    constexpr std::int64_t kMax = std::int64_t{1} << 40;
    return ParseInteger(key, Text(key, std::to_string(otherwise)), min, kMax);
  }

  // As in HBase, 0 is no limit.
  milliseconds Timeout(const std::string& key, std::int64_t otherwise) {
    const std::int64_t ms = Integer(key, otherwise, 0);
    return milliseconds(ms == 0 ? std::numeric_limits<int>::max() : ms);
  }

  void RefuseUnread() const {
    if (!unread_.empty()) Refuse("The client has no key " + Quoted(unread_.begin()->first));
  }

 private:
  const Attributes& configuration_;
  Attributes unread_;
};

void RefuseEngineOptions(const Options& options) {
  const auto refuse_if = [](bool set, std::string_view name) {
    if (!set) return;
    throw Error(ErrorCode::kUnsupported,
                fmt::format("{} is for an embedded store, not a connection to a server", name));
  };
  const Options defaults;
  refuse_if(options.memory_budget_bytes != defaults.memory_budget_bytes, "A memory budget");
  refuse_if(options.disk_budget_bytes != defaults.disk_budget_bytes, "A disk budget");
  refuse_if(options.sync_interval != defaults.sync_interval, "Options::sync_interval");
  refuse_if(options.manual_maintenance, "Options::manual_maintenance");
  refuse_if(options.file_system != nullptr, "Options::file_system");
  refuse_if(options.clock != nullptr, "Options::clock");
  refuse_if(options.scheduler != nullptr, "Options::scheduler");
}

// As Hadoop's clients choose it.
std::string UserName() {
  if (const char* name = std::getenv("HADOOP_USER_NAME")) return name;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found);
  return found != nullptr ? entry.pw_name : std::to_string(geteuid());
}

void ReadSecurity(Keys& keys, Settings& settings) {
  for (const char* key :
       {"hbase.client.netty.tls.enabled", "hbase.rpc.crypto.encryption.aes.enabled"}) {
    if (!ParseBoolean(key, keys.Text(key, "false"))) continue;
    throw Error(ErrorCode::kUnsupported,
                fmt::format("{} is not supported; hbase.rpc.protection=privacy is", key));
  }
  const std::string method = keys.Text("hbase.security.authentication", "simple");
  settings.kerberos = EqualsIgnoringCase(method, "kerberos");
  if (!settings.kerberos && !EqualsIgnoringCase(method, "simple")) {
    Refuse("hbase.security.authentication must be simple or kerberos, not " + Quoted(method));
  }
  const std::string fallback = "hbase.ipc.client.fallback-to-simple-auth-allowed";
  settings.may_fall_back = ParseBoolean(fallback, keys.Text(fallback, "false"));
  settings.user = UserName();
  settings.identity = {keys.Text("hbase.client.keytab.principal"),
                       keys.Text("hbase.client.keytab.file")};
  // Unless told, it takes the strongest that the server offers.
  settings.protections =
      sasl::ParseProtections(keys.Text("hbase.rpc.protection", "privacy,integrity,authentication"));
  auto& masters = settings.master_principals;
  auto& region_servers = settings.region_server_principals;
  masters = SplitList(keys.Text("hbase.master.kerberos.principal"));
  region_servers = SplitList(keys.Text("hbase.regionserver.kerberos.principal"));
  if (masters.empty()) masters = region_servers;
  if (region_servers.empty()) region_servers = masters;
  if (settings.kerberos && masters.empty()) {
    Refuse("Kerberos needs hbase.regionserver.kerberos.principal, such as hbase/_HOST@REALM");
  }
}

}  // namespace

Address Address::Parse(std::string_view text, std::uint16_t default_port) {
  std::string_view host = text;
  Address address{.host = {}, .port = default_port};
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && !text.ends_with(']')) {
    host = text.substr(0, colon);
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + colon + 1, end, address.port);
    if (parsed.ec != std::errc() || parsed.ptr != end) address.port = 0;
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto is_foreign = [](char c) { return c <= ' ' || c > '~' || c == '@'; };
  if (address.port == 0 || host.empty() || host.size() > 255 ||
      std::ranges::any_of(host, is_foreign)) {
    Refuse(Quoted(text) + " is not HOST or HOST:PORT");
  }
  address.host = host;
  return address;
}

Address Address::Of(std::string_view host, std::uint32_t port) {
  return Parse(fmt::format("[{}]:{}", host, port), 0);
}

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

Settings::Settings(std::string_view url, const Options& options) : warn(options.warn) {
  RefuseEngineOptions(options);
  if (!warn) warn = io::LogToStderr;

  std::string_view query = url;
  const std::string_view scheme = TakeUntil(query, "://");
  zookeeper = EqualsIgnoringCase(scheme, "hbase+zk");
  if (!zookeeper && !EqualsIgnoringCase(scheme, "hbase+rpc")) {
    Refuse("A URL must start with hbase+zk:// or hbase+rpc://, unlike " + Quoted(url));
  }
  std::string_view path = TakeUntil(query, "?");
  for (const std::string& host : SplitList(TakeUntil(path, "/"))) {
    hosts.push_back(Address::Parse(host, zookeeper ? 2181 : 16020));
  }
  if (hosts.empty()) Refuse("The URL " + Quoted(url) + " names no host");
  while (path.ends_with('/')) path.remove_suffix(1);
  if (!zookeeper && !path.empty()) Refuse("An hbase+rpc:// URL has no path: " + Quoted(url));

  Keys keys(query, options.configuration);
  znode_parent = keys.Text("zookeeper.znode.parent", "/hbase");
  if (!path.empty()) znode_parent = "/" + PercentDecoded(path);
  rpc_timeout = keys.Timeout("hbase.rpc.timeout", 60'000);
  operation_timeout = keys.Timeout("hbase.client.operation.timeout", 1'200'000);
  connect_timeout = keys.Timeout("hbase.ipc.client.socket.timeout.connect", 10'000);
  pause = milliseconds(keys.Integer("hbase.client.pause", 100, 0));
  retries = keys.Integer("hbase.client.retries.number", 15, 0);
  scan_bytes = keys.Integer("hbase.client.scanner.max.result.size", 2 << 20, 1);
  max_cell_bytes =
      std::max<std::int64_t>(0, keys.Integer("hbase.client.keyvalue.maxsize", 10 << 20, -1));
  max_row_bytes = keys.Integer("hbase.table.max.rowsize", 1 << 30, 1);
  max_reply_bytes = keys.Integer("hblite.client.max.reply.size", 256 << 20, 1);
  ReadSecurity(keys, *this);
  keys.RefuseUnread();
}

}  // namespace hblite::client
