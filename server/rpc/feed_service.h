// server/rpc/feed_service.h: the change feed's calls, and the streams that stay open between them.
//
// A stream cannot be opened again where it broke off, as a scan can. So its rounds are numbered,
// and after any doubt it is closed: the subscriber then reads again from its own position.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "server/cluster.h"
#include "server/rpc/call.h"

namespace hblite::feed_pb {
class OpenRequest;
class Round;
class StreamRequest;
class Subscription;
class Subscriptions;
}  // namespace hblite::feed_pb

namespace hblite::server::rpc {

// Thread-safe.
class FeedService {
 public:
  FeedService(const Cluster& cluster, Service& master);
  ~FeedService();

  // Closes the streams whose leases have run out.
  void Expire();
  void CloseAll();

 private:
  struct OpenStream;

  void Subscribe(const feed_pb::Subscription& request, pb::EmptyMsg& response);
  void Unsubscribe(const feed_pb::Subscription& request, pb::EmptyMsg& response);
  void List(const pb::EmptyMsg& request, feed_pb::Subscriptions& response);
  void Acknowledge(const feed_pb::Subscription& request, pb::EmptyMsg& response);
  void Open(const feed_pb::OpenRequest& request, feed_pb::Round& response, Call& call);
  void Next(const feed_pb::StreamRequest& request, feed_pb::Round& response, Call& call);
  void Close(const feed_pb::StreamRequest& request, pb::EmptyMsg& response);

  // A call has its stream to itself from Reserve or CheckOut to the end of Serve.
  std::uint64_t Reserve();
  std::unique_ptr<OpenStream> CheckOut(const feed_pb::StreamRequest& request);
  void Serve(std::uint64_t id, std::unique_ptr<OpenStream> stream, feed_pb::Round& round,
             Call& call);
  void Forget(std::uint64_t id);

  const Cluster& cluster_;

  std::mutex mutex_;                                                     // Guards all below.
  std::unordered_map<std::uint64_t, std::unique_ptr<OpenStream>> open_;  // Null if checked out.
  std::uint64_t last_id_;
};

}  // namespace hblite::server::rpc
