// bench/stores/store.h: what the benchmarks ask of each system. Every call throws on failure.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "bench/common/checksum.h"
#include "bench/common/data.h"

namespace hblite::bench {

struct StoreOptions {
  const Data& data;
  std::string folder;  // Empty, or left by the same system.
  std::size_t memory_bytes = 0;
  bool data_fits = false;       // Whether a system may map its files, as they fit the budget.
  bool indexes_inside = false;  // Whether a peer's indexes and filters count against the budget.
  bool fsync = false;  // Whether a write survives a power cut, or only a crash of the process.
};

// A filtered scan returns the rows whose middle column starts with a lower byte: about 1%.
inline constexpr unsigned char kFilterBound = 3;

struct ScanOptions {
  std::string_view start{};  // Empty for one end of the table.
  int rows = 0;              // 0 for all.
  bool reversed = false;
  bool filtered = false;  // Only for a forward scan of a shape with one version.
  bool fill_cache = true;
};

// For one thread at a time. Reads add the newest version of each column to `out`.
class Session {
 public:
  virtual ~Session() = default;

  virtual void Put(std::span<const Record> batch) = 0;

  // Adds one to a counter in the first column of a row that holds nothing else, and returns it.
  virtual std::int64_t Increment(std::string_view row) = 0;

  virtual void Get(std::string_view row, Checksum& out) = 0;
  virtual void GetAllVersions(std::string_view row, Checksum& out) { Get(row, out); }
  virtual void GetColumn(std::string_view row, std::uint32_t column, Checksum& out) = 0;
  virtual void MultiGet(std::span<const RowKey> rows, Checksum& out) {
    for (const RowKey& row : rows) Get(row, out);
  }
  virtual void Scan(const ScanOptions& options, Checksum& out) = 0;

  // Lets go of whatever it keeps between reads that would hold old memory or files.
  virtual void Rest() {}
};

// Outlives its sessions.
class Store {
 public:
  virtual ~Store() = default;

  virtual std::unique_ptr<Session> NewSession() = 0;

  // Returns when no background work is left.
  virtual void AwaitIdle() {}

  // The same, with all data in synced data files.
  virtual void Settle() = 0;

  // The same, with the data in the form that is best for reading.
  virtual void Compact() { Settle(); }
};

std::unique_ptr<Store> OpenHblite(const StoreOptions& options);
std::unique_ptr<Store> OpenRocksDb(const StoreOptions& options);
std::unique_ptr<Store> OpenRocksDbLevelled(const StoreOptions& options);
std::unique_ptr<Store> OpenRocksDbRows(const StoreOptions& options);
std::unique_ptr<Store> OpenLmdb(const StoreOptions& options);
std::unique_ptr<Store> OpenSqlite(const StoreOptions& options);

// By the name that --systems gives it.
std::unique_ptr<Store> Open(const std::string& system, const StoreOptions& options);

}  // namespace hblite::bench
