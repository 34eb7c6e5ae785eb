// RocksDB, with a key per cell or a key per row.
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/write_buffer_manager.h>

#include <chrono>
#include <stdexcept>
#include <thread>

#include "bench/stores/row_session.h"

namespace hblite::bench {
namespace {

enum class Layout { kCells, kRows };

void Check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

rocksdb::BlockBasedTableOptions TunedTable(const StoreOptions& given) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(given.memory_bytes);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.checksum = rocksdb::kXXH3;
  table.block_size = std::size_t{given.data_fits ? 16U : 8U} << 10;
  if (given.data_fits) {  // Both spend space to speed up the search within a block.
    table.block_restart_interval = 4;
    table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  }
  if (given.indexes_inside) {
    table.cache_index_and_filter_blocks = true;
    table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    table.partition_filters = true;
  }
  return table;
}

rocksdb::Options Tuned(const StoreOptions& given, Layout layout, rocksdb::CompactionStyle style) {
  const Shape& shape = given.data.shape();
  rocksdb::Options options;
  options.create_if_missing = true;
  options.avoid_flush_during_recovery = true;
  options.allow_concurrent_memtable_write = false;
  options.compression = shape.codec == Codec::kSnappy ? rocksdb::kSnappyCompression
                        : shape.codec == Codec::kZstd ? rocksdb::kZSTD
                                                      : rocksdb::kNoCompression;
  options.compaction_style = style;
  options.level_compaction_dynamic_level_bytes = style == rocksdb::kCompactionStyleLevel;

  // A get of a row asks the filters for its prefix, unless the row has only one key.
  rocksdb::BlockBasedTableOptions table = TunedTable(given);
  if (layout == Layout::kCells && shape.columns > 1) {
    options.prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(kRowKeyBytes));
    table.whole_key_filtering = false;
  } else {
    options.memtable_whole_key_filtering = true;
  }
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  // Memtables are charged to the cache, which gets their memory back when they are flushed.
  options.write_buffer_manager =
      std::make_shared<rocksdb::WriteBufferManager>(given.memory_bytes, table.block_cache);
  options.write_buffer_size = std::min(given.memory_bytes / 4, std::size_t{64} << 20);
  options.max_write_buffer_number = 4;
  return options;
}

class Engine {
 public:
  Engine(rocksdb::DB& db, bool fsync) : db_(db) { write_options_.sync = fsync; }

  void BeginWrite() { batch_.Clear(); }
  void Put(std::string_view key, std::string_view value) { Check(batch_.Put(key, value)); }
  void Commit() { Check(db_.Write(write_options_, &batch_)); }

  std::optional<std::string_view> Find(std::string_view key) {
    found_.Reset();
    const rocksdb::Status status = db_.Get(read_options_, db_.DefaultColumnFamily(), key, &found_);
    if (status.IsNotFound()) return std::nullopt;
    Check(status);
    return found_.ToStringView();
  }

  void FindAll(std::span<const RowKey> rows, const auto& visit) {
    std::vector<rocksdb::Slice> keys;
    keys.reserve(rows.size());
    for (const std::string_view row : rows) keys.emplace_back(row);
    std::vector<rocksdb::PinnableSlice> values(keys.size());
    std::vector<rocksdb::Status> statuses(keys.size());
    db_.MultiGet(read_options_, db_.DefaultColumnFamily(), keys.size(), keys.data(), values.data(),
                 statuses.data());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      Check(statuses[i]);
      visit(rows[i], values[i].ToStringView());
    }
  }

  void SeekRow(std::string_view row) { Use(kRow).Seek(row); }
  void Seek(std::string_view key, bool fill_cache) { Use(fill_cache ? kScan : kBulk).Seek(key); }
  void SeekBack(std::string_view key, bool fill_cache) {
    Use(fill_cache ? kScan : kBulk).SeekForPrev(key);
  }

  [[nodiscard]] bool Valid() const { return cursor_->Valid(); }
  [[nodiscard]] std::string_view key() const { return cursor_->key().ToStringView(); }
  [[nodiscard]] std::string_view value() const { return cursor_->value().ToStringView(); }
  void Next() { cursor_->Next(); }
  void Previous() { cursor_->Prev(); }

  void EndRead() {
    if (cursor_ != nullptr) Check(std::exchange(cursor_, nullptr)->status());
  }

  void Rest() {
    iterators_ = {};
    found_.Reset();
  }

 private:
  enum Purpose { kRow, kScan, kBulk };

  rocksdb::Iterator& Use(Purpose purpose) {
    std::unique_ptr<rocksdb::Iterator>& iterator = iterators_[purpose];
    if (!iterator) {
      rocksdb::ReadOptions options;
      options.prefix_same_as_start = purpose == kRow;
      options.total_order_seek = purpose != kRow;
      options.fill_cache = purpose != kBulk;
      iterator.reset(db_.NewIterator(options));
    } else if (iterator.get() != cursor_) {
      Check(iterator->Refresh());  // Sees the latest writes, for less than a new iterator.
    }
    cursor_ = iterator.get();
    return *cursor_;
  }

  rocksdb::DB& db_;
  rocksdb::ReadOptions read_options_;
  rocksdb::WriteOptions write_options_;
  rocksdb::WriteBatch batch_;
  rocksdb::PinnableSlice found_;
  std::array<std::unique_ptr<rocksdb::Iterator>, 3> iterators_;
  rocksdb::Iterator* cursor_ = nullptr;  // That of the read in progress.
};

class RocksDbStore : public Store {
 public:
  RocksDbStore(const StoreOptions& options, Layout layout, rocksdb::CompactionStyle style)
      : options_(options), layout_(layout) {
    rocksdb::DB* db = nullptr;
    Check(rocksdb::DB::Open(Tuned(options, layout, style), options.folder, &db));
    db_.reset(db);
  }

  std::unique_ptr<Session> NewSession() override {
    if (layout_ == Layout::kRows) {
      return std::make_unique<RowSession<Engine>>(options_.data, *db_, options_.fsync);
    }
    return std::make_unique<CellSession<Engine>>(options_.data, *db_, options_.fsync);
  }

  // "compaction-pending" can stay set with nothing to pick, so wait for two idle looks instead.
  void AwaitIdle() override {
    using Properties = rocksdb::DB::Properties;
    for (int idle_looks = 0; idle_looks < 2;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      const bool busy = IsSet(Properties::kNumRunningCompactions) ||
                        IsSet(Properties::kNumRunningFlushes) ||
                        IsSet(Properties::kMemTableFlushPending);
      idle_looks = busy ? 0 : idle_looks + 1;
    }
  }

  void Settle() override {
    Check(db_->Flush({}));
    AwaitIdle();
  }

  void Compact() override {
    Check(db_->CompactRange({}, nullptr, nullptr));
    AwaitIdle();
  }

 private:
  bool IsSet(const std::string& property) {
    std::uint64_t value = 0;
    db_->GetIntProperty(property, &value);
    return value > 0;
  }

  StoreOptions options_;
  Layout layout_;
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace

std::unique_ptr<Store> OpenRocksDb(const StoreOptions& options) {
  return std::make_unique<RocksDbStore>(options, Layout::kCells,
                                        rocksdb::kCompactionStyleUniversal);
}

std::unique_ptr<Store> OpenRocksDbLevelled(const StoreOptions& options) {
  return std::make_unique<RocksDbStore>(options, Layout::kCells, rocksdb::kCompactionStyleLevel);
}

std::unique_ptr<Store> OpenRocksDbRows(const StoreOptions& options) {
  return std::make_unique<RocksDbStore>(options, Layout::kRows, rocksdb::kCompactionStyleUniversal);
}

}  // namespace hblite::bench
