// bench/store.h: what the benchmark asks of each system. One adapter file implements it for each.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "bench/data.h"

namespace hblite::bench {

struct StoreOptions {
  std::string folder;  // Exists and is empty.
  std::size_t memory_bytes = 0;
  bool fsync = false;  // Whether a write survives a power cut, or only a crash of the process.
};

// Calls come from one thread, and throw on failure.
class Store {
 public:
  virtual ~Store() = default;

  virtual void Write(std::span<const Record> batch) = 0;

  // Returns once all data is in synced data files and no background work is left.
  virtual void Settle() = 0;

  // Both add each cell that they read to `checksum`, in key order.
  virtual void Get(std::string_view row, Checksum& checksum) = 0;
  virtual void Scan(bool fill_cache, Checksum& checksum) = 0;
};

std::unique_ptr<Store> OpenHblite(const StoreOptions& options);
std::unique_ptr<Store> OpenRocksDb(const StoreOptions& options);
std::unique_ptr<Store> OpenRocksDbLarge(const StoreOptions& options);
std::unique_ptr<Store> OpenLmdb(const StoreOptions& options);

}  // namespace hblite::bench
