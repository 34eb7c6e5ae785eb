// SQLite with a key per cell, in one table that is clustered on that key.
#include <fmt/core.h>
#include <sqlite3.h>

#include <mutex>
#include <stdexcept>

#include "bench/stores/cell_session.h"

namespace hblite::bench {
namespace {

using Database = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;

// True if the call gave a row.
bool Check(int code) {
  if (code != SQLITE_OK && code != SQLITE_DONE && code != SQLITE_ROW) {
    throw std::runtime_error(sqlite3_errstr(code));
  }
  return code == SQLITE_ROW;
}

void Execute(const Database& db, const std::string& sql) {
  Check(sqlite3_exec(db.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

// "unix-excl" keeps other processes out, which spares each transaction its system calls to lock.
Database Connect(const StoreOptions& options) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2((options.folder + "/cells.db").c_str(), &handle,
                                   SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                   "unix-excl");
  Database db(handle, sqlite3_close);
  Check(code);
  Check(sqlite3_busy_timeout(handle, 60'000));
  Execute(db, fmt::format("PRAGMA synchronous = {}; PRAGMA journal_mode = WAL;"
                          "PRAGMA wal_autocheckpoint = 16384;"
                          "PRAGMA cache_size = -{}; PRAGMA mmap_size = {};",
                          options.fsync ? "FULL" : "OFF", options.memory_bytes >> 10,
                          options.data_fits ? options.memory_bytes : 0));
  return db;
}

class Statement {
 public:
  Statement(const Database& db, const char* sql) {
    Check(sqlite3_prepare_v3(db.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement_, nullptr));
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() { sqlite3_finalize(statement_); }

  // Starts over, and takes the first step. The arguments must last until the next Reset.
  bool Run(std::initializer_list<std::string_view> arguments = {}) {
    Reset();
    for (int index = 0; const std::string_view bytes : arguments) {
      Check(sqlite3_bind_blob(statement_, ++index, bytes.empty() ? "" : bytes.data(),
                              static_cast<int>(bytes.size()), SQLITE_STATIC));
    }
    return Step();
  }

  bool Step() { return Check(sqlite3_step(statement_)); }
  void Reset() { sqlite3_reset(statement_); }

  [[nodiscard]] std::string_view Column(int index) const {
    sqlite3_value* value = sqlite3_column_value(statement_, index);
    return {static_cast<const char*>(sqlite3_value_blob(value)),
            static_cast<std::size_t>(sqlite3_value_bytes(value))};
  }

 private:
  sqlite3_stmt* statement_ = nullptr;
};

class Engine {
 public:
  Engine(const StoreOptions& options, std::mutex& writer)
      : db_(Connect(options)), writing_(writer, std::defer_lock) {}

  void BeginWrite() {
    writing_.lock();
    begin_.Run();
  }

  void Put(std::string_view key, std::string_view value) { put_.Run({key, value}); }

  void Commit() {
    EndRead();
    commit_.Run();
    writing_.unlock();
  }

  std::optional<std::string_view> Find(std::string_view key) {
    Start(find_, key);
    if (!valid_) return std::nullopt;
    return value();
  }

  void SeekRow(std::string_view row) { Start(forward_, row); }
  void Seek(std::string_view key, bool /*fill_cache*/) { Start(forward_, key); }
  void SeekBack(std::string_view key, bool /*fill_cache*/) { Start(backward_, key); }

  [[nodiscard]] bool Valid() const { return valid_; }
  [[nodiscard]] std::string_view key() const { return cursor_->Column(1); }
  [[nodiscard]] std::string_view value() const { return cursor_->Column(0); }
  void Next() { valid_ = cursor_->Step(); }
  void Previous() { Next(); }

  void EndRead() {
    if (cursor_ != nullptr) std::exchange(cursor_, nullptr)->Reset();
  }

  void Rest() {}

 private:
  void Start(Statement& query, std::string_view key) {
    cursor_ = &query;
    valid_ = query.Run({key});
  }

  Database db_;
  std::unique_lock<std::mutex> writing_;  // Hands over sooner than SQLite's sleeping busy handler.
  Statement begin_{db_, "BEGIN IMMEDIATE"};
  Statement commit_{db_, "COMMIT"};
  Statement put_{db_, "INSERT OR REPLACE INTO cells VALUES (?, ?)"};
  Statement find_{db_, "SELECT value FROM cells WHERE key = ?"};
  Statement forward_{db_, "SELECT value, key FROM cells WHERE key >= ? ORDER BY key"};
  Statement backward_{db_, "SELECT value, key FROM cells WHERE key < ? ORDER BY key DESC"};
  Statement* cursor_ = nullptr;
  bool valid_ = false;
};

class SqliteStore : public Store {
 public:
  explicit SqliteStore(const StoreOptions& options) : options_(options), db_(Connect(options)) {
    Execute(db_, "CREATE TABLE IF NOT EXISTS cells (key BLOB PRIMARY KEY, value) WITHOUT ROWID");
  }

  std::unique_ptr<Session> NewSession() override {
    return std::make_unique<CellSession<Engine>>(options_.data, options_, writer_);
  }

  void Settle() override {
    Execute(db_, "PRAGMA synchronous = FULL; PRAGMA wal_checkpoint(TRUNCATE)");
  }

  // Reads are quickest with an empty log, as every page then comes from the map.
  void Compact() override { Execute(db_, "PRAGMA wal_checkpoint(TRUNCATE)"); }

 private:
  StoreOptions options_;
  Database db_;
  std::mutex writer_;
};

}  // namespace

std::unique_ptr<Store> OpenSqlite(const StoreOptions& options) {
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);  // Or every allocation takes one lock.
  return std::make_unique<SqliteStore>(options);
}

}  // namespace hblite::bench
