// api/embedded/feed.h: Feed's calls on the engine.
#pragma once

#include <memory>

#include "api/backend.h"

namespace hblite::api {

std::shared_ptr<FeedBackend> NewEmbeddedFeed(std::shared_ptr<master::Database> database);

}  // namespace hblite::api
