// api/engine.h: the engine of an embedded store, for the tools that look inside it.
#pragma once

#include <memory>
#include <string_view>

namespace hblite {
class Connection;
}  // namespace hblite

namespace hblite::region {
class Database;
}  // namespace hblite::region

namespace hblite::api {

// On a cluster it throws kUnsupported, saying that `feature` needs an embedded store.
std::shared_ptr<region::Database> EngineOf(const Connection& store, std::string_view feature);

}  // namespace hblite::api
