// LMDB with a key per cell. It maps its file, so no memory budget applies to it.
#include <lmdb.h>

#include <stdexcept>

#include "bench/stores/cell_session.h"

namespace hblite::bench {
namespace {

constexpr std::size_t kMapBytes = std::size_t{256} << 30;  // Sparse.

// False for "not found".
bool Check(int code) {
  if (code != MDB_SUCCESS && code != MDB_NOTFOUND) throw std::runtime_error(mdb_strerror(code));
  return code == MDB_SUCCESS;
}

MDB_val ToVal(std::string_view bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }

std::string_view ToView(const MDB_val& val) {
  return {static_cast<const char*>(val.mv_data), val.mv_size};
}

class Engine {
 public:
  // With `append`, keys are written in order, which fills each page.
  Engine(MDB_env* env, bool append) : env_(env), put_flags_(append ? MDB_APPEND : 0) {
    Check(mdb_txn_begin(env_, nullptr, MDB_RDONLY, &reader_));
    Check(mdb_dbi_open(reader_, nullptr, 0, &dbi_));
    Check(mdb_cursor_open(reader_, dbi_, &cursor_));
    mdb_txn_reset(reader_);
  }

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  ~Engine() {
    mdb_cursor_close(cursor_);
    mdb_txn_abort(reader_);
  }

  void BeginWrite() {
    Check(mdb_txn_begin(env_, nullptr, 0, &writer_));
    Check(mdb_cursor_open(writer_, dbi_, &write_cursor_));
  }

  // A cursor spares the search for all but the first cell of a row.
  void Put(std::string_view key, std::string_view value) {
    key_ = ToVal(key);
    value_ = ToVal(value);
    Check(mdb_cursor_put(write_cursor_, &key_, &value_, put_flags_));
  }

  void Commit() { Check(mdb_txn_commit(std::exchange(writer_, nullptr))); }

  std::optional<std::string_view> Find(std::string_view key) {
    if (writer_ == nullptr) BeginRead();
    key_ = ToVal(key);
    if (!Check(mdb_cursor_get(writer_ ? write_cursor_ : cursor_, &key_, &value_, MDB_SET))) {
      return std::nullopt;
    }
    return value();
  }

  void SeekRow(std::string_view row) { Seek(row, true); }

  void Seek(std::string_view key, bool /*fill_cache*/) {
    BeginRead();
    key_ = ToVal(key);
    Move(key.empty() ? MDB_FIRST : MDB_SET_RANGE);
  }

  void SeekBack(std::string_view key, bool fill_cache) {
    Seek(key, fill_cache);
    Move(valid_ ? MDB_PREV : MDB_LAST);
  }

  [[nodiscard]] bool Valid() const { return valid_; }
  [[nodiscard]] std::string_view key() const { return ToView(key_); }
  [[nodiscard]] std::string_view value() const { return ToView(value_); }
  void Next() { Move(MDB_NEXT); }
  void Previous() { Move(MDB_PREV); }

  void EndRead() {
    mdb_txn_reset(reader_);
    reading_ = false;
  }

  void Rest() {}

 private:
  void BeginRead() {
    if (std::exchange(reading_, true)) return;
    Check(mdb_txn_renew(reader_));
    Check(mdb_cursor_renew(reader_, cursor_));
  }

  void Move(MDB_cursor_op op) { valid_ = Check(mdb_cursor_get(cursor_, &key_, &value_, op)); }

  MDB_env* env_;
  unsigned put_flags_;
  MDB_dbi dbi_ = 0;
  MDB_txn* writer_ = nullptr;
  MDB_cursor* write_cursor_ = nullptr;
  MDB_txn* reader_ = nullptr;
  MDB_cursor* cursor_ = nullptr;
  bool reading_ = false;
  bool valid_ = false;
  MDB_val key_{};
  MDB_val value_{};
};

class LmdbStore : public Store {
 public:
  explicit LmdbStore(const StoreOptions& options) : data_(options.data) {
    Check(mdb_env_create(&env_));
    Check(mdb_env_set_mapsize(env_, kMapBytes));
    const unsigned flags = MDB_NOTLS | (options.fsync ? 0 : MDB_WRITEMAP | MDB_NOSYNC);
    Check(mdb_env_open(env_, options.folder.c_str(), flags, 0600));
  }

  ~LmdbStore() override { mdb_env_close(env_); }

  std::unique_ptr<Session> NewSession() override {
    return std::make_unique<CellSession<Engine>>(data_, env_, data_.shape().time_ordered);
  }

  void Settle() override { Check(mdb_env_sync(env_, 1)); }

  // It has nothing to compact, and a sync would make its next write to each page fault.
  void Compact() override {}

 private:
  const Data& data_;
  MDB_env* env_ = nullptr;
};

}  // namespace

std::unique_ptr<Store> OpenLmdb(const StoreOptions& options) {
  return std::make_unique<LmdbStore>(options);
}

}  // namespace hblite::bench
