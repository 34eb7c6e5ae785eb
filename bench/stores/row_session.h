// bench/stores/row_session.h: rows on an ordered key-value store, with a key per row.
//
// The value is the row's values end to end. It needs no qualifiers and no index, since the shape
// fixes both, and it has no versions. `Engine` is as for CellSession, with FindAll(keys, visit).
#pragma once

#include "bench/stores/cell_session.h"

namespace hblite::bench {

template <typename Engine>
class RowSession : public Session {
 public:
  template <typename... Arguments>
  explicit RowSession(const Data& data, Arguments&&... arguments)
      : data_(data), shape_(data.shape()), engine_(std::forward<Arguments>(arguments)...) {}

  void Put(std::span<const Record> batch) override {
    engine_.BeginWrite();
    for (const Record& record : batch) {
      if (record.end_column - record.first_column < shape_.columns) {
        values_ = engine_.Find(record.key).value_or("");
      }
      values_.resize(shape_.columns * shape_.value_bytes);
      for (std::uint32_t column = record.first_column; column < record.end_column; ++column) {
        data_.Value(record, column).copy(&values_[column * shape_.value_bytes], shape_.value_bytes);
      }
      engine_.Put(record.key, values_);
    }
    engine_.Commit();
  }

  std::int64_t Increment(std::string_view row) override {
    engine_.BeginWrite();
    const Counter counter(engine_.Find(row));
    engine_.Put(row, counter.bytes());
    engine_.Commit();
    return counter.count();
  }

  void Get(std::string_view row, Checksum& out) override {
    if (const auto values = engine_.Find(row)) Add(row, *values, out);
    engine_.EndRead();
  }

  void GetColumn(std::string_view row, std::uint32_t column, Checksum& out) override {
    if (const auto values = engine_.Find(row)) {
      out.Add(row, data_.Qualifier(column), ValueOf(*values, column));
    }
    engine_.EndRead();
  }

  void MultiGet(std::span<const RowKey> rows, Checksum& out) override {
    engine_.FindAll(rows,
                    [&](std::string_view row, std::string_view values) { Add(row, values, out); });
  }

  void Scan(const ScanOptions& options, Checksum& out) override {
    if (options.reversed) {
      engine_.SeekBack(std::string(options.start) + '\xFF', options.fill_cache);
    } else {
      engine_.Seek(options.start, options.fill_cache);
    }
    for (int rows = 0; engine_.Valid(); options.reversed ? engine_.Previous() : engine_.Next()) {
      const std::string_view values = engine_.value();
      if (options.filtered && !Matches(values)) continue;
      Add(engine_.key(), values, out);
      if (++rows == options.rows) break;
    }
    engine_.EndRead();
  }

  void Rest() override { engine_.Rest(); }

 private:
  [[nodiscard]] std::string_view ValueOf(std::string_view values, std::uint32_t column) const {
    return values.substr(column * shape_.value_bytes, shape_.value_bytes);
  }

  [[nodiscard]] bool Matches(std::string_view values) const {
    return static_cast<unsigned char>(ValueOf(values, shape_.columns / 2).front()) < kFilterBound;
  }

  void Add(std::string_view row, std::string_view values, Checksum& out) const {
    for (std::uint32_t column = 0; column < shape_.columns; ++column) {
      out.Add(row, data_.Qualifier(column), ValueOf(values, column));
    }
  }

  const Data& data_;
  const Shape shape_;
  Engine engine_;
  std::string values_;
};

}  // namespace hblite::bench
