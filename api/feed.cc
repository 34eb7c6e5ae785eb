#include "hblite/feed.h"

#include <utility>

#include "api/backend.h"
#include "api/feed_backend.h"

namespace hblite {

ChangeStream::ChangeStream(std::unique_ptr<api::StreamBackend> stream)
    : stream_(std::move(stream)) {}
ChangeStream::ChangeStream(ChangeStream&& other) noexcept = default;
ChangeStream& ChangeStream::operator=(ChangeStream&& other) noexcept = default;
ChangeStream::~ChangeStream() = default;

const StreamHeader& ChangeStream::header() const { return stream_->header(); }
const Change* ChangeStream::Next() { return stream_->Next(); }

Feed::Feed(const Connection& store) : backend_(api::Access::BackendOf(store).NewFeed()) {}

void Feed::Subscribe(std::string_view name, std::string_view table) {
  backend_->Subscribe(name, TableName::Parse(table).ToString());
}

void Feed::Unsubscribe(std::string_view name) { backend_->Unsubscribe(name); }

std::vector<SubscriptionInfo> Feed::subscriptions() const { return backend_->ListSubscriptions(); }

ChangeStream Feed::Snapshot(std::string_view name) {
  return ChangeStream(backend_->Read(name, std::nullopt, FeedView::kChangedRows));
}

ChangeStream Feed::Read(std::string_view name, const FeedPosition& from, FeedView view) {
  return ChangeStream(backend_->Read(name, from, view));
}

void Feed::Acknowledge(std::string_view name, const FeedPosition& position) {
  backend_->Acknowledge(name, position);
}

}  // namespace hblite
