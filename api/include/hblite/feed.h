// hblite/feed.h: follows a table: first a snapshot, then every change. See docs/feed.md.
//
//   feed.Subscribe("lake", "metrics");
//   ChangeStream stream = feed.Snapshot("lake");      // Later: feed.Read("lake", position)
//   while (const Change* change = stream.Next()) { ... }
//   position = stream.header().position;              // Store it with the data, and then:
//   feed.Acknowledge("lake", position);
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "hblite/change.h"
#include "hblite/connection.h"

namespace hblite {

namespace api {
class FeedBackend;
class StreamBackend;
}  // namespace api

// For one thread at a time. It ends at the moment that it was opened, and holds the memstores and
// files of that moment until it has passed them.
class ChangeStream {
 public:
  ChangeStream(ChangeStream&& other) noexcept;
  ChangeStream& operator=(ChangeStream&& other) noexcept;
  ~ChangeStream();

  [[nodiscard]] const StreamHeader& header() const;

  // Null at the end. The next call reuses the change. If it throws, read again from the same
  // position: the stream is of no more use.
  const Change* Next();

 private:
  friend class Feed;
  explicit ChangeStream(std::unique_ptr<api::StreamBackend> stream);

  std::unique_ptr<api::StreamBackend> stream_;
};

// Thread-safe, and cheap to copy. For an embedded store or `hblite serve`; HBase has no such feed,
// and there the calls throw kUnsupported. An unknown name throws kIllegalArgument.
class Feed {
 public:
  explicit Feed(const Connection& store);

  // Durable on return. Does nothing if that name already follows that table. A subscription goes
  // by the table's name, so it outlasts a drop, and it keeps no log until its first snapshot.
  void Subscribe(std::string_view name, std::string_view table);
  void Unsubscribe(std::string_view name);

  // Sorted by name.
  [[nodiscard]] std::vector<SubscriptionInfo> subscriptions() const;

  // Every row, by key, as of one moment. The subscription starts over from there: it keeps what
  // follows, and its earlier positions are void.
  [[nodiscard]] ChangeStream Snapshot(std::string_view name);

  // What has happened since `from`, which a stream of this subscription ended at. This and the
  // stream throw kSnapshotNeeded, saying why, if any of it is no longer kept.
  [[nodiscard]] ChangeStream Read(std::string_view name, const FeedPosition& from,
                                  FeedView view = FeedView::kChangedRows);

  // Promises to read from nothing earlier, which frees the log before it. Durable on return. An
  // older position than the last changes nothing.
  void Acknowledge(std::string_view name, const FeedPosition& position);

 private:
  std::shared_ptr<api::FeedBackend> backend_;
};

}  // namespace hblite
