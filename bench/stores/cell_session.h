// bench/stores/cell_session.h: rows on an ordered key-value store, with a key per cell.
//
// A key is the row and the qualifier. Only a shape that keeps versions adds a timestamp, inverted
// so that the newest comes first. `Engine` is one thread's view of the store:
//
//   BeginWrite(), Put(key, value), Commit()
//   Find(key)                 The value, if there is one; also within a write
//   SeekRow(row)              A cursor that need not go beyond the row
//   Seek(key, fill_cache)     A cursor at the first key not below `key`
//   SeekBack(key, fill_cache) A cursor, running backwards, at the last key below `key`
//   Valid(), key(), value(), Next(), Previous()
//   EndRead(), Rest()
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "bench/stores/store.h"

namespace hblite::bench {

// The bytes of a counter that is one above `old`, or is 1.
class Counter {
 public:
  explicit Counter(std::optional<std::string_view> old) {
    if (old) std::memcpy(&count_, old->data(), sizeof count_);
    ++count_;
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(&count_), sizeof count_};
  }

 private:
  std::int64_t count_ = 0;
};

template <typename Engine>
class CellSession : public Session {
 public:
  template <typename... Arguments>
  explicit CellSession(const Data& data, Arguments&&... arguments)
      : data_(data),
        versioned_(data.shape().versions > 1),
        column_key_bytes_(kRowKeyBytes + data.Qualifier(0).size()),
        engine_(std::forward<Arguments>(arguments)...) {}

  void Put(std::span<const Record> batch) override {
    engine_.BeginWrite();
    for (const Record& record : batch) {
      for (std::uint32_t column = record.first_column; column < record.end_column; ++column) {
        SetKey(record.key, column);
        for (int shift = 56; versioned_ && shift >= 0; shift -= 8) {
          key_ += static_cast<char>(~record.version >> shift);
        }
        engine_.Put(key_, data_.Value(record, column));
      }
    }
    engine_.Commit();
  }

  std::int64_t Increment(std::string_view row) override {
    SetKey(row, 0);
    engine_.BeginWrite();
    const Counter counter(engine_.Find(key_));
    engine_.Put(key_, counter.bytes());
    engine_.Commit();
    return counter.count();
  }

  void Get(std::string_view row, Checksum& out) override {
    if (data_.shape().columns == 1) return GetColumn(row, 0, out);
    engine_.SeekRow(row);
    ReadRow(row, versioned_, out);
    engine_.EndRead();
  }

  void GetAllVersions(std::string_view row, Checksum& out) override {
    engine_.SeekRow(row);
    ReadRow(row, /*skip_old=*/false, out);
    engine_.EndRead();
  }

  void GetColumn(std::string_view row, std::uint32_t column, Checksum& out) override {
    SetKey(row, column);
    if (versioned_) {
      engine_.SeekRow(key_);
      if (engine_.Valid() && engine_.key().starts_with(key_)) Add(engine_.key(), out);
    } else if (const std::optional<std::string_view> value = engine_.Find(key_)) {
      out.Add(row, data_.Qualifier(column), *value);
    }
    engine_.EndRead();
  }

  void Scan(const ScanOptions& options, Checksum& out) override {
    if (options.reversed) {
      engine_.SeekBack(key_.assign(options.start) += '\xFF', options.fill_cache);
    } else {
      engine_.Seek(options.start, options.fill_cache);
    }
    if (options.filtered) {
      ReadMatches(options.fill_cache, out);
    } else {
      ReadRows(options, out);
    }
    engine_.EndRead();
  }

  void Rest() override { engine_.Rest(); }

 private:
  void SetKey(std::string_view row, std::uint32_t column) {
    key_.assign(row).append(data_.Qualifier(column));
  }

  [[nodiscard]] std::string_view QualifierOf(std::string_view key) const {
    return {key.data() + kRowKeyBytes, column_key_bytes_ - kRowKeyBytes};
  }

  static bool IsIn(std::string_view key, const char* row) {
    return std::memcmp(key.data(), row, kRowKeyBytes) == 0;
  }

  void Add(std::string_view key, Checksum& out) {
    out.Add({key.data(), kRowKeyBytes}, QualifierOf(key), engine_.value());
  }

  // Whether the key before was of the same column.
  bool IsOld(std::string_view key) {
    if (key.substr(0, column_key_bytes_) == column_) return true;
    column_.assign(key, 0, column_key_bytes_);
    return false;
  }

  void ReadRow(std::string_view row, bool skip_old, Checksum& out) {
    column_.clear();
    for (; engine_.Valid(); engine_.Next()) {
      const std::string_view key = engine_.key();
      if (!IsIn(key, row.data())) break;
      if (!skip_old || !IsOld(key)) Add(key, out);
    }
  }

  void ReadRows(const ScanOptions& options, Checksum& out) {
    char row[kRowKeyBytes] = {};
    column_.clear();
    for (int rows = 0; engine_.Valid(); options.reversed ? engine_.Previous() : engine_.Next()) {
      const std::string_view key = engine_.key();
      if (options.rows > 0 && !IsIn(key, row)) {
        if (rows++ == options.rows) break;
        std::memcpy(row, key.data(), kRowKeyBytes);
      }
      if (!versioned_ || !IsOld(key)) Add(key, out);
    }
  }

  // Going back for the few rows that match costs less than holding every row's first cells.
  void ReadMatches(bool fill_cache, Checksum& out) {
    const std::string_view tested = data_.Qualifier(data_.shape().columns / 2);
    while (engine_.Valid()) {
      const std::string_view key = engine_.key();
      if (key.back() == tested.back() && QualifierOf(key) == tested &&
          static_cast<unsigned char>(engine_.value().front()) < kFilterBound) {
        engine_.Seek(key_.assign(key, 0, kRowKeyBytes), fill_cache);
        ReadRow(key_, /*skip_old=*/false, out);
      } else {
        engine_.Next();
      }
    }
  }

  const Data& data_;
  const bool versioned_;
  const std::size_t column_key_bytes_;
  Engine engine_;
  std::string key_;
  std::string column_;
};

}  // namespace hblite::bench
