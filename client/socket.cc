#include "client/socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "hblite/bytes.h"

namespace hblite::client {
namespace {

bool IsPause(int error) { return error == EAGAIN || error == EINTR; }

std::string Describe(int error) { return std::generic_category().message(error); }

}  // namespace

Socket::Socket(const Context& context, Address peer, Time deadline)
    : context_(context), peer_(std::move(peer)) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const int status =
      getaddrinfo(peer_.host.c_str(), std::to_string(peer_.port).c_str(), &hints, &found);
  if (status != 0) Fail(gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);

  int error = 0;
  for (const addrinfo* to = found; to != nullptr; to = to->ai_next) {
    error = Connect(*to, std::min(deadline, Now() + context.settings.connect_timeout));
    if (error == 0) return;
    if (fd_ >= 0) close(std::exchange(fd_, -1));
  }
  Fail(Describe(error));
}

Socket::~Socket() { close(fd_); }

// Afterwards the socket blocks, a slice at a time, which spares each call a poll.
int Socket::Connect(const addrinfo& to, Time deadline) {
  fd_ = socket(to.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd_ < 0) return errno;
  if (connect(fd_, to.ai_addr, to.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  for (pollfd wait{fd_, POLLOUT, 0}; poll(&wait, 1, kWaitSlice.count()) <= 0;) {
    if (Now() >= deadline || context_.closed || context_.interrupted()) return ETIMEDOUT;
  }
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(fd_, SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return error;

  const int on = 1;
  const timeval slice{0, std::chrono::microseconds(kWaitSlice).count()};
  const bool set = fcntl(fd_, F_SETFL, 0) == 0 &&
                   setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
                   setsockopt(fd_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on) == 0 &&
                   setsockopt(fd_, SOL_SOCKET, SO_RCVTIMEO, &slice, sizeof slice) == 0 &&
                   setsockopt(fd_, SOL_SOCKET, SO_SNDTIMEO, &slice, sizeof slice) == 0;
  return set ? 0 : errno;
}

void Socket::Send(std::string_view head, std::string_view tail, Time deadline) {
  for (;; CheckTime(deadline)) {
    std::array parts = {iovec{const_cast<char*>(head.data()), head.size()},
                        iovec{const_cast<char*>(tail.data()), tail.size()}};
    msghdr message{};
    message.msg_iov = parts.data();
    message.msg_iovlen = parts.size();
    const ssize_t result = sendmsg(fd_, &message, MSG_NOSIGNAL);
    if (result < 0 && !IsPause(errno)) Fail(Describe(errno));
    const std::size_t sent = std::max<ssize_t>(result, 0);
    tail.remove_prefix(sent - std::min(sent, head.size()));
    head.remove_prefix(std::min(sent, head.size()));
    if (head.empty() && tail.empty()) return;
  }
}

void Socket::Receive(std::size_t min, std::size_t max, wire::Buffer& into, Time deadline) {
  const std::size_t start = into.size();
  char* room = into.Extend(max);
  std::size_t filled = 0;
  while (filled < min) {
    // The kernel gathers a long reply itself, without waking us for each packet.
    const ssize_t result = recv(fd_, room + filled, max - filled, min == max ? MSG_WAITALL : 0);
    if (result == 0) Fail("the server closed the connection");
    if (result < 0 && !IsPause(errno)) Fail(Describe(errno));
    filled += std::max<ssize_t>(result, 0);
    if (filled < min) CheckTime(deadline);
  }
  into.Truncate(start + filled);
}

std::int32_t Socket::ReceiveInteger(Time deadline) {
  wire::Buffer bytes;
  Receive(4, 4, bytes, deadline);
  return Bytes::ToInt(bytes.view());
}

std::string Socket::ReceiveSized(std::size_t max, Time deadline) {
  const auto size = static_cast<std::uint32_t>(ReceiveInteger(deadline));
  if (size > max) {
    ThrowBadReply(
        fmt::format("{} announced {} bytes, where at most {} belong", peer_.ToString(), size, max));
  }
  wire::Buffer bytes;
  Receive(size, size, bytes, deadline);
  return std::string(bytes.view());
}

Socket::Input Socket::Peek() const {
  char byte = 0;
  const ssize_t result = recv(fd_, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
  if (result > 0) return Input::kBytes;
  return result < 0 && IsPause(errno) ? Input::kNothing : Input::kEnd;
}

void Socket::CheckTime(Time deadline) const {
  context_.ThrowIfStopped();
  if (Now() >= deadline) Fail("no answer in time; see hbase.rpc.timeout");
}

void Socket::Fail(std::string_view cause) const {
  throw Failure(ErrorCode::kTimeout, fmt::format("Cannot reach {}: {}", peer_.ToString(), cause));
}

std::string Sized(std::string_view bytes) {
  return Bytes::FromInt(static_cast<std::int32_t>(bytes.size())).append(bytes);
}

}  // namespace hblite::client
