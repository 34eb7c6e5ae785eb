// LMDB with a key per cell. It maps its file, so no memory budget applies to it.
#include <lmdb.h>

#include <stdexcept>

#include "bench/store.h"

namespace hblite::bench {
namespace {

constexpr std::size_t kMapBytes = std::size_t{256} << 30;  // Sparse.

void Check(int code) {
  if (code != MDB_SUCCESS) throw std::runtime_error(mdb_strerror(code));
}

MDB_val ToVal(std::string_view bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }

std::string_view ToView(const MDB_val& val) {
  return {static_cast<const char*>(val.mv_data), val.mv_size};
}

class LmdbStore : public Store {
 public:
  explicit LmdbStore(const StoreOptions& options) {
    Check(mdb_env_create(&env_));
    Check(mdb_env_set_mapsize(env_, kMapBytes));
    const unsigned flags = MDB_NOTLS | MDB_WRITEMAP | (options.fsync ? 0 : MDB_NOSYNC);
    Check(mdb_env_open(env_, options.folder.c_str(), flags, 0600));
    Check(mdb_txn_begin(env_, nullptr, MDB_RDONLY, &reader_));
    Check(mdb_dbi_open(reader_, nullptr, 0, &dbi_));
    Check(mdb_cursor_open(reader_, dbi_, &cursor_));
    mdb_txn_reset(reader_);
  }

  ~LmdbStore() override {
    mdb_cursor_close(cursor_);
    mdb_txn_abort(reader_);
    mdb_env_close(env_);
  }

  void Write(std::span<const Record> batch) override {
    MDB_txn* writer = nullptr;
    MDB_cursor* cursor = nullptr;  // Spares the search for all but the first cell of a row.
    Check(mdb_txn_begin(env_, nullptr, 0, &writer));
    Check(mdb_cursor_open(writer, dbi_, &cursor));
    for (const Record& record : batch) {
      for (std::size_t column = 0; column < kQualifiers.size(); ++column) {
        record.CellKey(column, key_);
        MDB_val key = ToVal(key_);
        MDB_val value = ToVal(record.value(column));
        Check(mdb_cursor_put(cursor, &key, &value, 0));
      }
    }
    Check(mdb_txn_commit(writer));
  }

  void Settle() override { Check(mdb_env_sync(env_, 1)); }

  void Get(std::string_view row, Checksum& checksum) override { Read(row, checksum); }
  void Scan(bool /*fill_cache*/, Checksum& checksum) override { Read("", checksum); }

 private:
  void Read(std::string_view prefix, Checksum& checksum) {
    Check(mdb_txn_renew(reader_));
    Check(mdb_cursor_renew(reader_, cursor_));
    MDB_val key = ToVal(prefix);
    MDB_val value{};
    int code = mdb_cursor_get(cursor_, &key, &value, prefix.empty() ? MDB_FIRST : MDB_SET_RANGE);
    while (code == MDB_SUCCESS && ToView(key).starts_with(prefix)) {
      checksum.Add(ToView(key), ToView(value));
      code = mdb_cursor_get(cursor_, &key, &value, MDB_NEXT);
    }
    mdb_txn_reset(reader_);
    if (code != MDB_NOTFOUND) Check(code);
  }

  MDB_env* env_ = nullptr;
  MDB_dbi dbi_ = 0;
  MDB_txn* reader_ = nullptr;
  MDB_cursor* cursor_ = nullptr;
  std::string key_;
};

}  // namespace

std::unique_ptr<Store> OpenLmdb(const StoreOptions& options) {
  return std::make_unique<LmdbStore>(options);
}

}  // namespace hblite::bench
