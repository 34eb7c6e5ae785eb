// hblite/connection.h: an open store, or with hblite/client.h a cluster.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "hblite/admin.h"
#include "hblite/options.h"
#include "hblite/table.h"

namespace hblite {

namespace api {
class Backend;
struct Access;
}  // namespace api

// Thread-safe, as are the Table and Admin handles that it gives out. They are cheap to copy and may
// outlive it: after Close their calls throw kClosed.
class Connection {
 public:
  // Creates the store if the folder is missing or empty, and recovers it after a crash. Throws
  // kLocked, kNotAStore, kNewerFormat or kCorruption with nothing changed.
  static Connection Open(const std::string& folder, Options options = {});

  // The same engine on files in memory, which may take `capacity_bytes` beside the memory budget.
  static Connection OpenInMemory(Options options = {},
                                 std::uint64_t capacity_bytes = std::uint64_t{4} << 30);

  Connection(Connection&&) noexcept = default;
  Connection& operator=(Connection&& other) noexcept;

  // Closes, reporting a failure through Options::warn.
  ~Connection();

  // Flushes the memstores and releases the folder, which it does even if it throws. Repeatable.
  void Close();

  [[nodiscard]] Admin admin() const;

  // The handle goes by name, as in HBase: the table need not exist until it is used.
  [[nodiscard]] Table table(std::string_view name) const;

  // False if it came from Connect.
  [[nodiscard]] bool is_embedded() const;

 private:
  friend struct api::Access;
  explicit Connection(std::shared_ptr<api::Backend> backend);

  [[nodiscard]] const std::shared_ptr<api::Backend>& backend() const;
  void CloseQuietly() noexcept;

  std::shared_ptr<api::Backend> backend_;
};

}  // namespace hblite
