#include "cli/common/store.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "cli/common/signals.h"
#include "client/settings.h"
#include "hblite/client.h"

namespace hblite::cli {
namespace {

std::string NotePath(const std::string& folder) { return folder + "/SERVING"; }

// Empty unless a live server has written it in full.
std::string UrlOfServer(const std::string& folder) {
  const int fd = open(NotePath(folder).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return {};
  std::array<char, 256> text{};
  const bool held = flock(fd, LOCK_SH | LOCK_NB) != 0;
  const ssize_t size = held ? read(fd, text.data(), text.size()) : 0;
  close(fd);
  if (size <= 0 || text.at(size - 1) != '\n') return {};
  return Bytes::ToStringBinary({text.data(), static_cast<std::size_t>(size - 1)});
}

// HOST:PORT, localhost or an IP address. A time of day, as in a backup's name, has too few digits.
bool LooksLikeAddress(const std::string& name) {
  const std::size_t colon = name.rfind(':');
  const std::string host = name.substr(0, colon);
  const bool has_port = colon != std::string::npos && name.size() - colon > 4 &&
                        name.find_last_not_of("0123456789") == colon;
  in_addr address{};
  return name.find('/') == std::string::npos &&
         (has_port || host == "localhost" || inet_pton(AF_INET, host.c_str(), &address) == 1);
}

void RefuseAddress(const std::string& folder) {
  if (!LooksLikeAddress(folder) || std::filesystem::exists(folder)) return;
  throw Error(
      ErrorCode::kIllegalArgument,
      fmt::format("'{0}' looks like an address. For a server, write hbase+zk://HOST:2181 or "
                  "hbase+rpc://HOST:16020; for a new folder, ./{0}",
                  folder));
}

}  // namespace

bool IsUrl(std::string_view folder_or_url) {
  const std::size_t scheme_end = folder_or_url.find("://");
  return scheme_end != std::string_view::npos && folder_or_url.find('/') > scheme_end;
}

Connection OpenStore(const std::string& folder_or_url, const Options& options, bool create) {
  if (IsUrl(folder_or_url)) {
    Options remote = options;
    remote.manual_maintenance = options.manual_maintenance && create;
    return Connect(folder_or_url, remote, [] { return CaughtSignal() != 0; });
  }
  // Opening would make an empty store, and a mistyped name would pass for one with nothing in it.
  if (!create &&
      (!std::filesystem::is_directory(folder_or_url) || std::filesystem::is_empty(folder_or_url))) {
    RefuseAddress(folder_or_url);
    throw Error(ErrorCode::kNotAStore, "There is no store in " + folder_or_url);
  }
  return OpenFolder(folder_or_url, options);
}

Connection OpenFolder(const std::string& folder, const Options& options) try {
  if (IsUrl(folder)) throw Error(ErrorCode::kIllegalArgument, folder + " is a URL, not a folder");
  RefuseAddress(folder);
  return Connection::Open(folder, options);
} catch (const Error& error) {
  const std::string url = error.code() == ErrorCode::kLocked ? UrlOfServer(folder) : "";
  if (url.empty()) throw;
  throw Error(ErrorCode::kLocked,
              std::string(error.what()) + ". `hblite serve` holds it, and its URL is " + url);
}

ServingNote::ServingNote(const std::string& folder, const std::string& bind,
                         std::uint16_t rpc_port) {
  if (folder.empty()) return;
  const std::string host = bind == "0.0.0.0" ? "127.0.0.1" : bind == "::" ? "::1" : bind;
  const std::string line = "hbase+rpc://" + client::Address{host, rpc_port}.ToString() + "\n";
  path_ = NotePath(folder);
  fd_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644);
  if (fd_ >= 0 && flock(fd_, LOCK_EX) == 0) std::ignore = write(fd_, line.data(), line.size());
}

ServingNote::~ServingNote() {
  if (fd_ < 0) return;
  unlink(path_.c_str());
  close(fd_);
}

}  // namespace hblite::cli
