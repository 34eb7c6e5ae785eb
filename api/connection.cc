#include "hblite/connection.h"

#include <utility>

#include "api/backend.h"
#include "api/engine.h"

namespace hblite {

Connection::Connection(std::shared_ptr<api::Backend> backend) : backend_(std::move(backend)) {}

Connection& Connection::operator=(Connection&& other) noexcept {
  if (this != &other) {
    CloseQuietly();
    backend_ = std::move(other.backend_);
  }
  return *this;
}

Connection::~Connection() { CloseQuietly(); }

void Connection::Close() {
  if (backend_) backend_->Close();
}

void Connection::CloseQuietly() noexcept {
  try {
    Close();
  } catch (const std::exception& error) {
    backend_->Warn(std::string("Closing failed: ") + error.what());
  }
}

Admin Connection::admin() const { return Admin({backend_, &backend()->admin()}); }

Table Connection::table(std::string_view name) const {
  return {backend(), TableName::Parse(name).ToString()};
}

bool Connection::is_embedded() const { return backend()->engine() != nullptr; }

const std::shared_ptr<api::Backend>& Connection::backend() const {
  if (!backend_) throw Error(ErrorCode::kClosed, "The connection was moved from");
  return backend_;
}

void api::RefuseOnCluster(std::string_view feature) {
  throw Error(
      ErrorCode::kUnsupported,
      std::string(feature) + " needs an embedded store, and this is a connection to a server");
}

std::shared_ptr<master::Database> api::EngineOf(const Connection& store, std::string_view feature) {
  std::shared_ptr<master::Database> engine = Access::BackendOf(store).engine();
  if (!engine) RefuseOnCluster(feature);
  return engine;
}

}  // namespace hblite
