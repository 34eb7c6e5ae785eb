// api/feed_backend.h: what stands behind hblite/feed.h, which says what each call does.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "hblite/change.h"

namespace hblite::api {

class StreamBackend {
 public:
  virtual ~StreamBackend() = default;
  [[nodiscard]] virtual const StreamHeader& header() const = 0;
  virtual const Change* Next() = 0;
};

class FeedBackend {
 public:
  virtual ~FeedBackend() = default;
  virtual void Subscribe(std::string_view name, std::string_view table) = 0;
  virtual void Unsubscribe(std::string_view name) = 0;
  virtual std::vector<SubscriptionInfo> ListSubscriptions() = 0;

  // With no `from`, a snapshot.
  virtual std::unique_ptr<StreamBackend> Read(std::string_view name,
                                              const std::optional<FeedPosition>& from,
                                              FeedView view) = 0;
  virtual void Acknowledge(std::string_view name, const FeedPosition& position) = 0;
};

}  // namespace hblite::api
