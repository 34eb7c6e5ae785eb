#include "server/net/network.h"

#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/resource.h>

#include <asio/io_context.hpp>
#include <asio/ip/host_name.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <csignal>
#include <list>

#include "hblite/error.h"
#include "server/net/channel.h"

namespace hblite::net {
namespace {

using asio::ip::tcp;

constexpr std::chrono::milliseconds kAcceptPause{100};
constexpr unsigned kChoresToRetireThreads = 5;
constexpr int kMaxRefusedConnections = 16;  // Kept open to be told why.

// Connections must never take the descriptors that the store needs. It uses up to a quarter of the
// process's for reading, and there is one other Network.
int ConnectionsThatFit(int wanted, const Log& log) {
  constexpr rlim_t kForTheRest = 128;
  const rlim_t needed =
      ((rlim_t{2} * wanted + rlim_t{2} * kMaxRefusedConnections) + kForTheRest) * 4 / 3 + 4;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed) return wanted;
  const rlimit raised{std::min(needed, limit.rlim_max), limit.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  if (limit.rlim_cur >= needed) return wanted;
  const int fitting = std::max(8, static_cast<int>(limit.rlim_cur * 3 / 8) -
                                      static_cast<int>(kForTheRest / 2) - kMaxRefusedConnections);
  log(fmt::format("Allowing {} connections, not {}, as ulimit -n is {}", fitting, wanted,
                  limit.rlim_cur));
  return std::min(wanted, fitting);
}

// By default the kernel would take over two hours to notice a peer that is gone without a word.
void KeepAlive(tcp::socket& socket) {
  asio::error_code ignored;
  socket.set_option(tcp::socket::keep_alive(true), ignored);
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, 60), {TCP_KEEPINTVL, 15}, {TCP_KEEPCNT, 8}}) {
    setsockopt(socket.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
  }
}

struct Listener {
  tcp::acceptor acceptor;
  asio::steady_timer pause;
  Network::NewSession new_session;
};

asio::ip::address ParseAddress(const std::string& text) {
  asio::error_code error;
  asio::ip::address address =
      asio::ip::make_address(text == "localhost" ? "127.0.0.1" : text, error);
  if (error) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("Cannot bind '{}': it is not an IP address", text));
  }
  return address;
}

}  // namespace

bool IsLoopback(const std::string& address) { return ParseAddress(address).is_loopback(); }

class Network::State {
 public:
  State(const std::string& address_text, const NetworkLimits& limits, Log log)
      : address(ParseAddress(address_text)), hub_{limits, std::move(log)} {
    hub_.limits.connections = ConnectionsThatFit(limits.connections, hub_.log);
    hub_.dispatcher = &dispatcher_;
  }

  std::uint16_t Listen(std::uint16_t port, NewSession new_session) {
    // This constructor sets SO_REUSEADDR, so a restart can have its old port at once.
    Listener& listener = listeners_.emplace_back(Listener{
        tcp::acceptor(io_, {address, port}), asio::steady_timer(io_), std::move(new_session)});
    Accept(listener);
    return listener.acceptor.local_endpoint().port();
  }

  void Start(std::function<void()> chore) {
    chore_ = std::move(chore);
    ScheduleChore();
    dispatcher_.Start();
  }

  const asio::ip::address address;

 private:
  void Accept(Listener& listener) {
    listener.acceptor.async_accept([this, &listener](asio::error_code error, tcp::socket socket) {
      if (error) {
        // Probably out of descriptors, which trying again at once would not cure.
        hub_.log(fmt::format("Cannot accept a connection: {}", error.message()));
        listener.pause.expires_after(kAcceptPause);
        listener.pause.async_wait([this, &listener](asio::error_code) { Accept(listener); });
        return;
      }
      const bool refused = hub_.connections >= hub_.limits.connections;
      if (refused) {
        hub_.log(fmt::format("Refusing a connection: {} are open", hub_.limits.connections));
      }
      if (!refused || hub_.refused_connections < kMaxRefusedConnections) {
        KeepAlive(socket);
        std::make_shared<Channel>(hub_, std::move(socket), listener.new_session(), refused)
            ->Start();
      }
      Accept(listener);
    });
  }

  void ScheduleChore() {
    chore_timer_.expires_after(std::chrono::seconds(1));
    chore_timer_.async_wait([this](asio::error_code) {
      hub_.dispatcher->Post(chore_);
      if (++chores_ % kChoresToRetireThreads == 0) dispatcher_.RetireSpareThreads();
      ScheduleChore();
    });
  }

  Hub hub_;
  asio::io_context io_{1};  // One thread at a time runs it.
  std::list<Listener> listeners_;
  asio::steady_timer chore_timer_{io_};
  std::function<void()> chore_;
  unsigned chores_ = 0;
  // Last, so that its threads end first.
  Dispatcher dispatcher_{[this] { io_.run_one(); }, [this] { asio::post(io_, [] {}); }};
};

Network::Network(const std::string& address, const NetworkLimits& limits, Log log)
    : state_(std::make_unique<State>(address, limits, std::move(log))) {}

Network::~Network() = default;

std::string Network::Host() const {
  return state_->address.is_unspecified() ? asio::ip::host_name() : state_->address.to_string();
}

std::uint16_t Network::Listen(std::string_view purpose, std::uint16_t port,
                              NewSession new_session) {
  try {
    return state_->Listen(port, std::move(new_session));
  } catch (const asio::system_error& failure) {
    throw Error(ErrorCode::kIo,
                fmt::format("Cannot listen for {} on {} port {}: {}", purpose,
                            state_->address.to_string(), port, failure.code().message()));
  }
}

void Network::Start(std::function<void()> chore) { state_->Start(std::move(chore)); }

struct TerminationSignal::State {
  asio::io_context io;
  asio::signal_set signals{io, SIGTERM, SIGINT};
};

TerminationSignal::TerminationSignal() : state_(std::make_unique<State>()) {}

TerminationSignal::~TerminationSignal() = default;

void TerminationSignal::Wait() {
  state_->signals.async_wait([](asio::error_code, int) {});
  state_->io.run();
}

}  // namespace hblite::net
