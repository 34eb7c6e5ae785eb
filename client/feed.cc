// The change feed of `hblite serve`. A stream comes in rounds, and while the caller works through
// one, the server is already at the next. A change's cells are views of their round; only one that
// spans rounds is copied.
//
// Opening a stream is tried again after a failure, but no later round is: the stream then throws
// kTimeout for good, and the caller reads again from its position.
#include <fmt/core.h>

#include "api/feed_backend.h"
#include "client/cluster.h"
#include "client/results.h"
#include "wire/proto/feed.pb.h"
#include "wire/schema_codec.h"

namespace hblite::client {
namespace {

// How long an abandoned stream waits to be closed. After that it is left to its lease.
constexpr std::chrono::seconds kPatienceToClose{2};

// Runs `attempt` on the master until it succeeds.
void OnServer(Cluster& cluster, const auto& attempt) {
  Retry retry(cluster.context);
  retry.Run([&] {
    try {
      attempt(cluster.locator.Master(retry), retry.CallDeadline());
    } catch (const Failure&) {
      cluster.locator.ForgetMaster();
      throw;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnsupported) throw;
      throw Error(error.code(), fmt::format("The change feed needs an embedded store or `hblite "
                                            "serve`; HBase has none. {}",
                                            error.what()));
    }
  });
}

FeedPosition PositionOf(std::string_view text) try {
  return FeedPosition::Parse(text);
} catch (const Error& error) {
  ThrowBadReply(error.what());
}

class RemoteStream final : public api::StreamBackend {
 public:
  RemoteStream(std::shared_ptr<Cluster> cluster, const feed_pb::OpenRequest& request)
      : cluster_(std::move(cluster)) {
    OnServer(*cluster_, [&](const Address& server, Time deadline) {
      server_ = server;
      Call call(cluster_->channels, server, {Service::kMaster, "FeedOpen"}, request, {}, deadline);
      Receive(call, deadline);
    });
    const feed_pb::Header& header = round_.header();
    header_.position = PositionOf(header.position());
    if (header.has_table()) header_.table = wire::DecodeTable(header.table());
    header_.is_whole_table = header.is_whole_table();
  }
  RemoteStream(const RemoteStream&) = delete;
  RemoteStream& operator=(const RemoteStream&) = delete;
  ~RemoteStream() override { Close(); }

  [[nodiscard]] const StreamHeader& header() const override { return header_; }

  const Change* Next() override {
    if (failure_) std::rethrow_exception(failure_);
    cluster_->context.ThrowIfClosed();
    try {
      return Gather() ? &change_ : nullptr;
    } catch (const Failure& failure) {
      failure_ = std::make_exception_ptr(
          Error(ErrorCode::kTimeout,
                fmt::format("The stream broke off; read again from the same position. {}",
                            failure.what())));
    } catch (...) {
      failure_ = std::current_exception();
    }
    std::rethrow_exception(failure_);
  }

 private:
  bool Gather() {
    change_.cells.list().Clear();
    const feed_pb::Change* message = NextMessage();
    if (message == nullptr) return false;
    if (message->kind() > static_cast<std::uint32_t>(Change::Kind::kDrop)) {
      ThrowBadReply("it has a kind of change that this client does not know");
    }
    change_.kind = static_cast<Change::Kind>(message->kind());
    change_.sequence = message->sequence();
    change_.row = message->row();
    change_.end_row = message->end_row();
    if (message->has_schema()) {
      change_.schema = wire::DecodeTable(message->schema());
    } else if (!change_.schema.name.empty()) {
      change_.schema = {};
    }

    CellList& list = change_.cells.list();
    for (std::size_t copied = 0;
         round_.ends_mid_change() && next_change_ == round_.change_size();) {
      for (std::uint32_t i = 0; i < message->cells(); ++i) {
        list.Add(results_.Next());
        copied += list.cells().back().serialized_bytes();
      }
      if (copied > cluster_->context.settings.max_row_bytes) {
        throw Error(ErrorCode::kRowTooBig, "A row is larger than hbase.table.max.rowsize");
      }
      message = NextMessage();
      if (message == nullptr) ThrowBadReply("it ends within a change");
    }
    for (std::uint32_t i = 0; i < message->cells(); ++i) list.cells().push_back(results_.Next());
    if (!change_.cells.empty()) change_.row = change_.cells.key();
    return true;
  }

  // Null at the end.
  const feed_pb::Change* NextMessage() {
    for (;;) {
      if (round_.has_stream() && !pending_) {
        request_.set_round(request_.round() + 1);
        pending_.emplace(cluster_->channels, server_, Method{Service::kMaster, "FeedNext"},
                         request_, "", Retry(cluster_->context).CallDeadline());
      }
      if (next_change_ < round_.change_size()) return &round_.change(next_change_++);
      if (!pending_) return nullptr;
      Receive(*pending_, Retry(cluster_->context).CallDeadline());
      pending_.reset();
    }
  }

  void Receive(Call& call, Time deadline) {
    results_ = Results(call.Finish(round_, frame_, deadline));
    next_change_ = 0;
    round_.has_stream() ? request_.set_stream(round_.stream()) : request_.clear_stream();
  }

  void Close() noexcept {
    pending_.reset();
    if (!request_.has_stream()) return;
    try {
      Ask<pb::EmptyMsg>(cluster_->channels, server_, {Service::kMaster, "FeedClose"}, request_,
                        Now() + kPatienceToClose);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its lease will end it.
    }
  }

  const std::shared_ptr<Cluster> cluster_;
  Address server_;
  StreamHeader header_;
  feed_pb::StreamRequest request_;  // Has no stream once the server has closed it.
  std::optional<Call> pending_;

  wire::Buffer frame_;
  feed_pb::Round round_;
  Results results_;
  int next_change_ = 0;

  Change change_;
  std::exception_ptr failure_;
};

class RemoteFeed final : public api::FeedBackend {
 public:
  explicit RemoteFeed(std::shared_ptr<Cluster> cluster) : cluster_(std::move(cluster)) {}

  void Subscribe(std::string_view name, std::string_view table) override {
    feed_pb::Subscription request = Named(name);
    request.set_table(std::string(table));
    Repeat<pb::EmptyMsg>("FeedSubscribe", request);
  }

  // A second try would find no such name, or end a subscription that was made since.
  void Unsubscribe(std::string_view name) override {
    OnServer(*cluster_, [&](const Address& server, Time deadline) {
      try {
        Ask<pb::EmptyMsg>(cluster_->channels, server, {Service::kMaster, "FeedUnsubscribe"},
                          Named(name), deadline);
      } catch (const Failure& failure) {
        RefuseToRepeat(failure);
        throw;
      }
    });
  }

  std::vector<SubscriptionInfo> ListSubscriptions() override {
    const auto list = Repeat<feed_pb::Subscriptions>("FeedList", pb::EmptyMsg());
    std::vector<SubscriptionInfo> subscriptions;
    for (const feed_pb::Subscription& each : list.subscription()) {
      subscriptions.push_back({.name = each.name(),
                               .table = each.table(),
                               .why_none = each.why_none(),
                               .log_bytes = each.log_bytes()});
      if (each.has_position()) subscriptions.back().oldest = PositionOf(each.position());
    }
    return subscriptions;
  }

  std::unique_ptr<api::StreamBackend> Read(std::string_view name,
                                           const std::optional<FeedPosition>& from,
                                           FeedView view) override {
    feed_pb::OpenRequest request;
    request.set_name(std::string(name));
    if (from) request.set_from(from->ToString());
    request.set_view(static_cast<std::uint32_t>(view));
    request.set_round_bytes(cluster_->context.settings.scan_bytes);
    return std::make_unique<RemoteStream>(cluster_, request);
  }

  void Acknowledge(std::string_view name, const FeedPosition& position) override {
    feed_pb::Subscription request = Named(name);
    request.set_position(position.ToString());
    Repeat<pb::EmptyMsg>("FeedAcknowledge", request);
  }

 private:
  static feed_pb::Subscription Named(std::string_view name) {
    feed_pb::Subscription request;
    request.set_name(std::string(name));
    return request;
  }

  template <typename Response>
  Response Repeat(const char* method, const Message& request) {
    Response response;
    OnServer(*cluster_, [&](const Address& server, Time deadline) {
      response =
          Ask<Response>(cluster_->channels, server, {Service::kMaster, method}, request, deadline);
    });
    return response;
  }

  const std::shared_ptr<Cluster> cluster_;
};

}  // namespace

std::shared_ptr<api::FeedBackend> NewFeed(std::shared_ptr<Cluster> cluster) {
  return std::make_shared<RemoteFeed>(std::move(cluster));
}

}  // namespace hblite::client
