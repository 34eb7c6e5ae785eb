#include "api/embedded/feed.h"

#include <utility>

#include "api/feed_backend.h"
#include "feed/stream.h"
#include "master/database.h"

namespace hblite::api {
namespace {

class EmbeddedStream final : public StreamBackend {
 public:
  EmbeddedStream(std::shared_ptr<master::Database> database, std::string_view name,
                 const std::optional<FeedPosition>& from, FeedView view)
      : database_(std::move(database)),
        stream_(*database_, database_->subscriptions, name, from, view) {}

  [[nodiscard]] const StreamHeader& header() const override { return stream_.header(); }
  const Change* Next() override { return stream_.Next(); }

 private:
  const std::shared_ptr<master::Database> database_;  // First, as the stream refers into it.
  feed::Stream stream_;
};

class EmbeddedFeed final : public FeedBackend {
 public:
  explicit EmbeddedFeed(std::shared_ptr<master::Database> database)
      : database_(std::move(database)) {}

  void Subscribe(std::string_view name, std::string_view table) override {
    const auto turn = database_->editor.TakeTurn();
    database_->subscriptions.Subscribe(name, table);
  }

  void Unsubscribe(std::string_view name) override {
    const auto turn = database_->editor.TakeTurn();
    database_->subscriptions.Unsubscribe(name);
  }

  std::vector<SubscriptionInfo> ListSubscriptions() override {
    return database_->subscriptions.List();
  }

  std::unique_ptr<StreamBackend> Read(std::string_view name,
                                      const std::optional<FeedPosition>& from,
                                      FeedView view) override {
    const auto turn = database_->editor.TakeTurn();
    return std::make_unique<EmbeddedStream>(database_, name, from, view);
  }

  void Acknowledge(std::string_view name, const FeedPosition& position) override {
    database_->subscriptions.Acknowledge(name, position);
  }

 private:
  const std::shared_ptr<master::Database> database_;
};

}  // namespace

std::shared_ptr<FeedBackend> NewEmbeddedFeed(std::shared_ptr<master::Database> database) {
  return std::make_shared<EmbeddedFeed>(std::move(database));
}

}  // namespace hblite::api
