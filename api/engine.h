// api/engine.h: the engine of an embedded store, for the tools that look inside it.
#pragma once

#include <memory>
#include <string_view>

namespace hblite {
class Connection;
}  // namespace hblite

namespace hblite::master {
class Database;
}  // namespace hblite::master

namespace hblite::api {

// On a cluster it throws kUnsupported, saying that `feature` needs an embedded store.
std::shared_ptr<master::Database> EngineOf(const Connection& store, std::string_view feature);

}  // namespace hblite::api
