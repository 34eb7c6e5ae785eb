#include "server/rpc/feed_service.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <vector>

#include "hblite/feed.h"
#include "inspect/held_memory.h"
#include "server/net/dispatcher.h"
#include "wire/proto/feed.pb.h"

namespace hblite::server::rpc {
namespace {

using std::chrono::milliseconds;

// About what a change's own message takes in memory, so that a round without cells is bounded too.
constexpr std::size_t kChangeBytes = 64;
constexpr int kChangesBetweenClockReads = 64;

// Returns the bytes that it has added.
std::size_t Describe(const Change& change, feed_pb::Change& message) {
  message.set_kind(static_cast<std::uint32_t>(change.kind));
  message.set_sequence(change.sequence);
  if (!change.cells.empty()) return kChangeBytes;
  message.set_row(change.row);
  if (!change.end_row.empty()) message.set_end_row(change.end_row);
  if (!change.schema.name.empty()) *message.mutable_schema() = wire::EncodeTable(change.schema);
  return kChangeBytes + message.ByteSizeLong();
}

// Lets each failure keep its code.
Service::Method WithOwnClasses(const net::Log& log, Service::Method method) {
  return [&log, method = std::move(method)](Call& call) {
    net::WillWait();
    try {
      return method(call);
    } catch (const Error& error) {
      if (error.code() >= ErrorCode::kUnsupported) log(error.what());
      throw wire::JavaException(wire::OwnClassOf(error.code()), error.what());
    }
  };
}

}  // namespace

struct FeedService::OpenStream {
  // False if the round is the last. One with `round_bytes` or more takes no further cell.
  bool Fill(feed_pb::Round& round, Call& call, Clock& clock) {
    const auto deadline = clock.Monotonic() + call.timeout / 2;
    std::size_t message_bytes = 0;
    const auto is_full = [&] { return message_bytes + call.reply_cells.size() >= round_bytes; };
    while (!is_full()) {
      if (unsent.empty()) {
        change = changes.Next();
        if (change == nullptr) return false;
        unsent = change->cells.cells();
      }
      feed_pb::Change& message = *round.add_change();
      message_bytes += Describe(*change, message);
      std::uint32_t sent = 0;
      for (; sent < unsent.size() && (sent == 0 || !is_full()); ++sent) {
        wire::AppendCell(unsent[sent], call.client.codec, call.reply_cells);
      }
      message.set_cells(sent);
      unsent = unsent.subspan(sent);
      if (round.change_size() % kChangesBetweenClockReads == 0 && clock.Monotonic() > deadline)
        break;
    }
    round.set_ends_mid_change(!unsent.empty());
    return true;
  }

  ChangeStream changes;
  std::size_t round_bytes;
  const Change* change = nullptr;
  std::span<const Cell> unsent{};  // Of `change`.
  std::uint64_t next_round = 0;
  std::size_t last_block_bytes = 0;
  milliseconds last_used{};
};

// Ids start at random, so that one from before a restart finds no stream.
FeedService::FeedService(const Cluster& cluster, Service& master)
    : cluster_(cluster),
      last_id_((std::uint64_t{std::random_device()()} << 31) ^ std::random_device()()) {
  master.Add("FeedSubscribe", this, &FeedService::Subscribe);
  master.Add("FeedUnsubscribe", this, &FeedService::Unsubscribe);
  master.Add("FeedList", this, &FeedService::List);
  master.Add("FeedAcknowledge", this, &FeedService::Acknowledge);
  master.Add("FeedOpen", this, &FeedService::Open);
  master.Add("FeedNext", this, &FeedService::Next);
  master.Add("FeedClose", this, &FeedService::Close);
  master.Wrap([&](const std::string& name, Service::Method method) {
    return name.starts_with("Feed") ? WithOwnClasses(cluster.log, std::move(method)) : method;
  });
}

FeedService::~FeedService() = default;

void FeedService::Subscribe(const feed_pb::Subscription& request, pb::EmptyMsg& /*response*/) {
  Feed(cluster_.store).Subscribe(request.name(), request.table());
}

void FeedService::Unsubscribe(const feed_pb::Subscription& request, pb::EmptyMsg& /*response*/) {
  Feed(cluster_.store).Unsubscribe(request.name());
}

void FeedService::List(const pb::EmptyMsg& /*request*/, feed_pb::Subscriptions& response) {
  for (const SubscriptionInfo& info : Feed(cluster_.store).subscriptions()) {
    feed_pb::Subscription& message = *response.add_subscription();
    message.set_name(info.name);
    message.set_table(info.table);
    if (info.oldest) message.set_position(info.oldest->ToString());
    message.set_why_none(info.why_none);
    message.set_log_bytes(info.log_bytes);
  }
}

void FeedService::Acknowledge(const feed_pb::Subscription& request, pb::EmptyMsg& /*response*/) {
  Feed(cluster_.store).Acknowledge(request.name(), FeedPosition::Parse(request.position()));
}

void FeedService::Open(const feed_pb::OpenRequest& request, feed_pb::Round& response, Call& call) {
  if (request.view() > static_cast<std::uint32_t>(FeedView::kWrittenRows)) {
    throw Error(ErrorCode::kUnsupported, fmt::format("The feed has no view {}", request.view()));
  }
  if (call.client.codec == wire::CellCodec::kNone) {
    throw Error(ErrorCode::kUnsupported, "The feed needs a connection that has a cell codec");
  }
  // First, as a snapshot restarts its subscription even if it is never read.
  const std::uint64_t id = Reserve();
  std::unique_ptr<OpenStream> stream;
  try {
    Feed feed(cluster_.store);
    stream = std::make_unique<OpenStream>(OpenStream{
        request.has_from() ? feed.Read(request.name(), FeedPosition::Parse(request.from()),
                                       static_cast<FeedView>(request.view()))
                           : feed.Snapshot(request.name()),
        std::clamp<std::size_t>(request.round_bytes(), 1, cluster_.settings.max_result_bytes)});
    const StreamHeader& header = stream->changes.header();
    feed_pb::Header& message = *response.mutable_header();
    message.set_position(header.position.ToString());
    if (header.table) *message.mutable_table() = wire::EncodeTable(*header.table);
    message.set_is_whole_table(header.is_whole_table);
  } catch (...) {
    Forget(id);
    throw;
  }
  Serve(id, std::move(stream), response, call);
}

void FeedService::Next(const feed_pb::StreamRequest& request, feed_pb::Round& response,
                       Call& call) {
  Serve(request.stream(), CheckOut(request), response, call);
}

void FeedService::Close(const feed_pb::StreamRequest& request, pb::EmptyMsg& /*response*/) {
  Forget(request.stream());
}

std::uint64_t FeedService::Reserve() {
  const bool is_overdrawn = inspect::ScansOverdrawMemory(cluster_.store);
  const std::lock_guard lock(mutex_);
  if (open_.size() >= cluster_.settings.max_scanners) {
    throw Error(ErrorCode::kRegionTooBusy,
                fmt::format("{} streams are open; see hblite.server.max.scanners", open_.size()));
  }
  if (is_overdrawn && !open_.empty()) {
    throw Error(ErrorCode::kRegionTooBusy,
                "The open streams and scanners hold more than the memory budget");
  }
  open_.emplace(++last_id_, nullptr);
  return last_id_;
}

std::unique_ptr<FeedService::OpenStream> FeedService::CheckOut(
    const feed_pb::StreamRequest& request) {
  std::unique_ptr<OpenStream> stream;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  if (const auto found = open_.find(request.stream()); found != open_.end()) {
    stream = std::move(found->second);
    if (stream && stream->next_round == request.round() &&
        cluster_.lease_time() - stream->last_used <= cluster_.settings.scanner_lease) {
      return stream;
    }
    open_.erase(found);
  }
  throw wire::JavaException(
      wire::kUnknownScanner,
      "The stream is from before a restart, has lost a round, or was idle for "
      "too long; see hbase.client.scanner.timeout.period");
}

void FeedService::Serve(std::uint64_t id, std::unique_ptr<OpenStream> stream, feed_pb::Round& round,
                        Call& call) {
  try {
    call.reply_cells.Reserve(stream->last_block_bytes + stream->last_block_bytes / 8);
    if (!stream->Fill(round, call, *cluster_.clock)) return Forget(id);
  } catch (...) {
    Forget(id);
    throw;
  }
  round.set_stream(id);
  ++stream->next_round;
  stream->last_block_bytes = call.reply_cells.size();
  stream->last_used = cluster_.lease_time();
  const std::lock_guard lock(mutex_);
  // It may have been closed meanwhile.
  if (const auto found = open_.find(id); found != open_.end()) found->second = std::move(stream);
}

void FeedService::Forget(std::uint64_t id) {
  decltype(open_)::node_type stream;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  stream = open_.extract(id);
}

void FeedService::CloseAll() {
  const std::lock_guard lock(mutex_);
  open_.clear();
}

// Idle scanners are closed as soon as they hold too much memory. A snapshot would have to start
// again from its first row, and might never end, so a stream only has its lease cut short.
void FeedService::Expire() {
  const milliseconds now = cluster_.lease_time();
  const milliseconds lease =
      cluster_.settings.scanner_lease / (inspect::ScansOverdrawMemory(cluster_.store) ? 4 : 1);
  std::vector<std::unique_ptr<OpenStream>> expired;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  for (auto entry = open_.begin(); entry != open_.end();) {
    auto& stream = entry->second;
    if (stream)
      stream->last_used = std::min(stream->last_used, now);  // A test's clock may go back.
    const bool is_over = stream && now - stream->last_used > lease;
    if (is_over) expired.push_back(std::move(stream));
    entry = is_over ? open_.erase(entry) : std::next(entry);
  }
}

}  // namespace hblite::server::rpc
