#include "server/http/listener.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <event2/thread.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>

#include "hblite/error.h"
#include "model/on_exit.h"

namespace hblite::server::http {
namespace {

constexpr int kIdleSeconds = 60;
constexpr timeval kAcceptPause{.tv_sec = 0, .tv_usec = 100'000};

// The page may load only our own files, may not be framed, and has no way to turn text into markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

std::string_view NameOf(evhttp_cmd_type method) {
  if (method == EVHTTP_REQ_GET) return "GET";
  if (method == EVHTTP_REQ_POST) return "POST";
  return method == EVHTTP_REQ_DELETE ? "DELETE" : "another";
}

std::optional<std::string_view> HeaderOf(evhttp_request* request, const char* name) {
  const char* value = evhttp_find_header(evhttp_request_get_input_headers(request), name);
  if (value == nullptr) return std::nullopt;
  return value;
}

void Send(evhttp_request* request, const Response& response) {
  evkeyvalq* headers = evhttp_request_get_output_headers(request);
  evhttp_add_header(headers, "Content-Type", response.content_type.c_str());
  evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
  evhttp_add_header(headers, "Content-Security-Policy", kContentPolicy);
  evhttp_add_header(headers, "Cache-Control", "no-store");
  if (!response.allow.empty()) evhttp_add_header(headers, "Allow", response.allow.c_str());
  evbuffer_add(evhttp_request_get_output_buffer(request), response.body.data(),
               response.body.size());
  evhttp_send_reply(request, response.status, nullptr, nullptr);
}

void Serve(evhttp_request* incoming, void* handler) {
  const evhttp_uri* uri = evhttp_request_get_evhttp_uri(incoming);
  evbuffer* body = evhttp_request_get_input_buffer(incoming);
  const char* path = evhttp_uri_get_path(uri);
  Request request{
      .method = NameOf(evhttp_request_get_command(incoming)),
      .path = path == nullptr ? "" : path,
      .body = {reinterpret_cast<char*>(evbuffer_pullup(body, -1)), evbuffer_get_length(body)},
      .host = HeaderOf(incoming, "Host"),
      .origin = HeaderOf(incoming, "Origin"),
      .fetch_site = HeaderOf(incoming, "Sec-Fetch-Site")};

  evkeyvalq fields{};
  const OnExit clear([&] { evhttp_clear_headers(&fields); });
  const char* query = evhttp_uri_get_query(uri);
  if (evhttp_parse_query_str(query == nullptr ? "" : query, &fields) == 0) {
    request.query.emplace();
    for (const evkeyval* field = fields.tqh_first; field != nullptr; field = field->next.tqe_next) {
      request.query->emplace_back(field->key, field->value);
    }
  }
  Send(incoming, (*static_cast<Listener::Handler*>(handler))(request));
}

// Probably out of descriptors, which trying again at once would not cure.
void PauseAccepting(evconnlistener* acceptor, void* /*http*/) {
  evconnlistener_disable(acceptor);
  const auto resume = [](evutil_socket_t, short, void* paused) {
    evconnlistener_enable(static_cast<evconnlistener*>(paused));
  };
  event_base_once(evconnlistener_get_base(acceptor), -1, EV_TIMEOUT, resume, acceptor,
                  &kAcceptPause);
}

event_base* NewThreadSafeBase() {
  static const int kLocking = evthread_use_pthreads();
  return kLocking == 0 ? event_base_new() : nullptr;
}

}  // namespace

class Listener::State {
 public:
  State(const std::string& address, std::uint16_t wanted_port, Handler handler)
      : handler_(std::move(handler)) {
    evconnlistener* acceptor = base_ && http_ ? Bind(address, wanted_port) : nullptr;
    if (acceptor == nullptr) {
      throw Error(ErrorCode::kIo, fmt::format("Cannot listen for HTTP on {} port {}: {}", address,
                                              wanted_port, std::generic_category().message(errno)));
    }
    evhttp_bind_listener(http_.get(), acceptor);
    evconnlistener_set_error_cb(acceptor, PauseAccepting);
    const evutil_socket_t socket = evconnlistener_get_fd(acceptor);
    const int yes = 1;  // Connections inherit it.
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    sockaddr_in6 bound{};  // The port lies in the same place for IPv4.
    socklen_t size = sizeof bound;
    getsockname(socket, reinterpret_cast<sockaddr*>(&bound), &size);
    port = ntohs(bound.sin6_port);

    evhttp_set_max_headers_size(http_.get(), kMaxHeaderBytes);
    evhttp_set_max_body_size(http_.get(), kMaxBodyBytes);
    evhttp_set_timeout(http_.get(), kIdleSeconds);
    evhttp_set_allowed_methods(http_.get(), EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_DELETE |
                                                EVHTTP_REQ_PUT | EVHTTP_REQ_PATCH |
                                                EVHTTP_REQ_OPTIONS);
    evhttp_set_gencb(http_.get(), Serve, &handler_);
    thread_ = std::thread([this] { Run(); });
  }

  // Unlike a break, an exit is not lost if the loop has yet to start.
  ~State() {
    event_base_loopexit(base_.get(), nullptr);
    thread_.join();
  }

  std::uint16_t port = 0;

 private:
  evconnlistener* Bind(const std::string& address, std::uint16_t wanted_port) {
    evutil_addrinfo hints{};
    hints.ai_flags = EVUTIL_AI_NUMERICHOST | EVUTIL_AI_NUMERICSERV;
    hints.ai_socktype = SOCK_STREAM;
    evutil_addrinfo* found = nullptr;
    if (evutil_getaddrinfo(address == "localhost" ? "127.0.0.1" : address.c_str(),
                           std::to_string(wanted_port).c_str(), &hints, &found) != 0) {
      errno = EINVAL;
      return nullptr;
    }
    const Owned<evutil_addrinfo> info(found, evutil_freeaddrinfo);
    return evconnlistener_new_bind(
        base_.get(), nullptr, nullptr,
        LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE, -1, info->ai_addr,
        static_cast<int>(info->ai_addrlen));
  }

  void Run() {
    // libevent's writes raise it when a client has gone.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    event_base_dispatch(base_.get());
  }

  Handler handler_;
  Owned<event_base> base_{NewThreadSafeBase(), event_base_free};
  Owned<evhttp> http_{base_ ? evhttp_new(base_.get()) : nullptr, evhttp_free};
  std::thread thread_;
};

Listener::Listener(const std::string& address, std::uint16_t port, Handler handler)
    : state_(std::make_unique<State>(address, port, std::move(handler))) {}

Listener::~Listener() = default;

std::uint16_t Listener::port() const { return state_->port; }

}  // namespace hblite::server::http
