#include "bench/stores/store.h"

#include <stdexcept>

namespace hblite::bench {

std::unique_ptr<Store> Open(const std::string& system, const StoreOptions& options) {
  if (system == "hblite") return OpenHblite(options);
  if (system == "rocksdb") return OpenRocksDb(options);
  if (system == "rocksdb-levelled") return OpenRocksDbLevelled(options);
  if (system == "rocksdb-rows") return OpenRocksDbRows(options);
  if (system == "lmdb") return OpenLmdb(options);
  if (system == "sqlite") return OpenSqlite(options);
  throw std::runtime_error(
      "no such system. There are: hblite rocksdb rocksdb-levelled rocksdb-rows lmdb sqlite");
}

}  // namespace hblite::bench
