// hblite/connection.h: an open store.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "hblite/admin.h"
#include "hblite/options.h"
#include "hblite/table.h"

namespace hblite {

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

 private:
  friend class Controls;
  explicit Connection(std::shared_ptr<region::Database> database);

  [[nodiscard]] const std::shared_ptr<region::Database>& database() const;
  void CloseQuietly() noexcept;

  std::shared_ptr<region::Database> database_;
};

}  // namespace hblite
