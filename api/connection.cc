#include "hblite/connection.h"

#include <filesystem>
#include <utility>

#include "region/database.h"

namespace hblite {

Connection Connection::Open(const std::string& folder, Options options) {
  // The app may change its working directory while the store is open.
  std::error_code error;
  const std::string path =
      options.file_system ? folder : std::filesystem::absolute(folder, error).string();
  if (error)
    throw Error(ErrorCode::kIllegalArgument, "Cannot open '" + folder + "': " + error.message());
  return Connection(std::make_shared<region::Database>(path, std::move(options)));
}

Connection Connection::OpenInMemory(Options options, std::uint64_t capacity_bytes) {
  options.file_system = NewMemoryFileSystem(capacity_bytes);
  return Open("memory", std::move(options));
}

Connection::Connection(std::shared_ptr<region::Database> database)
    : database_(std::move(database)) {}

Connection& Connection::operator=(Connection&& other) noexcept {
  if (this != &other) {
    CloseQuietly();
    database_ = std::move(other.database_);
  }
  return *this;
}

Connection::~Connection() { CloseQuietly(); }

void Connection::Close() {
  if (database_) database_->Close();
}

void Connection::CloseQuietly() noexcept {
  try {
    Close();
  } catch (const std::exception& error) {
    database_->services.options.warn(std::string("Closing failed: ") + error.what());
  }
}

Admin Connection::admin() const { return Admin(database()); }

Table Connection::table(std::string_view name) const {
  return {database(), TableName::Parse(name).ToString()};
}

const std::shared_ptr<region::Database>& Connection::database() const {
  if (!database_) throw Error(ErrorCode::kClosed, "The connection was moved from");
  return database_;
}

}  // namespace hblite
