// RocksDB with a key per cell. No one set-up is its fastest in every phase, so there are two.
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/write_buffer_manager.h>

#include <chrono>
#include <stdexcept>
#include <thread>

#include "bench/store.h"

namespace hblite::bench {
namespace {

void Check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

rocksdb::Options Tuned(std::size_t memory_bytes, bool large_memtables) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(memory_bytes);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.whole_key_filtering = false;
  table.checksum = rocksdb::kXXH3;
  table.block_size = std::size_t{16} << 10;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(kRowKeyBytes));
  options.compression = rocksdb::kNoCompression;
  options.allow_concurrent_memtable_write = false;

  // Memtables are charged to the cache, which gets their memory back when the load ends.
  options.write_buffer_manager =
      std::make_shared<rocksdb::WriteBufferManager>(memory_bytes, table.block_cache);
  // Large memtables are slower to fill, but leave fewer files for a get to search.
  options.write_buffer_size = std::min(memory_bytes / 4, large_memtables ? SIZE_MAX : 64 << 20);
  options.max_write_buffer_number = 4;
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  return options;
}

class RocksDbStore : public Store {
 public:
  RocksDbStore(const StoreOptions& options, bool large_memtables) {
    rocksdb::DB* db = nullptr;
    Check(rocksdb::DB::Open(Tuned(options.memory_bytes, large_memtables), options.folder, &db));
    db_.reset(db);
    write_options_.sync = options.fsync;
  }

  void Write(std::span<const Record> batch) override {
    batch_.Clear();
    for (const Record& record : batch) {
      for (std::size_t column = 0; column < kQualifiers.size(); ++column) {
        record.CellKey(column, key_);
        Check(batch_.Put(key_, record.value(column)));
      }
    }
    Check(db_->Write(write_options_, &batch_));
  }

  void Settle() override {
    Check(db_->Flush({}));
    // "compaction-pending" can stay set with nothing to pick, so wait for two idle looks instead.
    for (int idle_looks = 0; idle_looks < 2;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      std::uint64_t running = 0;
      db_->GetIntProperty(rocksdb::DB::Properties::kNumRunningCompactions, &running);
      idle_looks = running == 0 ? idle_looks + 1 : 0;
    }
  }

  void Get(std::string_view row, Checksum& checksum) override {
    if (row_iterator_) {
      Check(row_iterator_->Refresh());  // Sees the latest writes, for less than a new iterator.
    } else {
      rocksdb::ReadOptions options;
      options.prefix_same_as_start = true;
      row_iterator_.reset(db_->NewIterator(options));
    }
    row_iterator_->Seek(row);
    Drain(*row_iterator_, checksum);
  }

  void Scan(bool fill_cache, Checksum& checksum) override {
    rocksdb::ReadOptions options;
    options.total_order_seek = true;
    options.fill_cache = fill_cache;
    const std::unique_ptr<rocksdb::Iterator> iterator(db_->NewIterator(options));
    iterator->SeekToFirst();
    Drain(*iterator, checksum);
  }

 private:
  static void Drain(rocksdb::Iterator& iterator, Checksum& checksum) {
    for (; iterator.Valid(); iterator.Next()) {
      checksum.Add(iterator.key().ToStringView(), iterator.value().ToStringView());
    }
    Check(iterator.status());
  }

  std::unique_ptr<rocksdb::DB> db_;
  std::unique_ptr<rocksdb::Iterator> row_iterator_;
  rocksdb::WriteOptions write_options_;
  rocksdb::WriteBatch batch_;
  std::string key_;
};

}  // namespace

std::unique_ptr<Store> OpenRocksDb(const StoreOptions& options) {
  return std::make_unique<RocksDbStore>(options, /*large_memtables=*/false);
}

std::unique_ptr<Store> OpenRocksDbLarge(const StoreOptions& options) {
  return std::make_unique<RocksDbStore>(options, /*large_memtables=*/true);
}

}  // namespace hblite::bench
