// client/channel.h: HBase's RPC, over a pool of sockets that each carry one call at a time.
//
// The caller's own thread sends the request and reads the reply. So the client has no thread of its
// own, and a call costs two system calls and no hand-over. To call several servers at once, a
// thread starts all its calls before it finishes any.
#pragma once

#include <google/protobuf/message_lite.h>

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "client/retry.h"
#include "wire/buffer.h"

namespace hblite::client {

using Message = google::protobuf::MessageLite;

enum class Service { kClient, kAdmin, kMaster, kRegistry };

struct Method {
  Service service;
  const char* name;
};

class Channel;

// The sockets that are between calls. Thread-safe.
class Channels {
 public:
  explicit Channels(const Context& context);
  ~Channels();

  void CloseIdle();

 private:
  friend class Call;
  std::unique_ptr<Channel> Take(const Address& server, Service service, Time deadline);
  void Give(std::unique_ptr<Channel> channel);
  void CloseExpired(Time now);

  const Context& context_;
  std::mutex mutex_;  // Guards all below.
  std::map<Address, std::map<Service, std::vector<std::unique_ptr<Channel>>>> idle_;
  Time next_sweep_;
};

// A request that has been sent. Destroyed before Finish, it closes its socket.
class Call {
 public:
  // A Failure here means that the server has not acted.
  Call(Channels& channels, const Address& server, Method method, const Message& request,
       std::string_view cells, Time deadline);
  Call(Call&& other) noexcept;
  ~Call();

  // Reads the reply into `frame` and returns its cell block, or throws the server's exception.
  std::string_view Finish(Message& response, wire::Buffer& frame, Time deadline);

 private:
  Channels* channels_;
  std::unique_ptr<Channel> channel_;
};

// A whole call that has no cells.
template <typename Response>
Response Ask(Channels& channels, const Address& server, Method method, const Message& request,
             Time deadline) {
  Response response;
  wire::Buffer frame;
  Call(channels, server, method, request, {}, deadline).Finish(response, frame, deadline);
  return response;
}

// Throws kIo unless `bytes` are such a message.
void ParseReply(std::string_view bytes, Message& message);

}  // namespace hblite::client
