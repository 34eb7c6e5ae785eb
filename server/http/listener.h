// server/http/listener.h: the HTTP port's socket and thread. The only user of libevent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hblite::server::http {

inline constexpr std::size_t kMaxHeaderBytes = 16 << 10;
inline constexpr std::size_t kMaxBodyBytes = 1 << 20;

using Fields = std::vector<std::pair<std::string_view, std::string_view>>;

struct Request {
  std::string_view method{};
  std::string_view path{};
  std::optional<Fields> query{};  // Decoded. Empty if it is malformed.
  std::string_view body{};

  // Headers.
  std::optional<std::string_view> host{};
  std::optional<std::string_view> origin{};
  std::optional<std::string_view> fetch_site{};
};

struct Response {
  int status = 200;
  std::string body{};
  std::string content_type = "application/json";
  std::string allow{};  // With status 405.
};

// Serves from its construction to its destruction, one request at a time.
class Listener {
 public:
  using Handler = std::function<Response(const Request&)>;  // Must not throw.

  // `address` is an IP address or "localhost". Port 0 takes a free port. Throws kIo.
  Listener(const std::string& address, std::uint16_t port, Handler handler);
  ~Listener();

  [[nodiscard]] std::uint16_t port() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace hblite::server::http
