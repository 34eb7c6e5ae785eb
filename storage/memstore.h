// storage/memstore.h: the sorted, in-memory part of a store.
//
// An index of rows (row_index.h), each with its own skip list of cells. So a mutation costs one
// look-up, its cells go in one after another, and a row of a million columns can still be sought
// in. Nothing is overwritten: a delete is one more cell, and so is a new version.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "io/arena.h"
#include "storage/cursor.h"
#include "storage/row_index.h"
#include "storage/time_span.h"

namespace hblite::storage {

// One writer at a time, beside any number of readers.
class Memstore {
 public:
  // Every cell added will have a sequence of at least `first_sequence`.
  Memstore(io::PagePool& pages, std::uint64_t first_sequence);

  // The cells share one row. They may be in any order, though sorted is fastest.
  void Add(std::span<const Cell> cells, std::uint64_t sequence);

  // For a row that is about to be added.
  void Expect(std::string_view row) const { rows_.Expect(row); }

  // A cursor sees the cells whose sequence is at most `read_point`, and must not outlive this.
  [[nodiscard]] std::unique_ptr<Cursor> NewCursor(std::string_view family,
                                                  std::uint64_t read_point) const;

  // On the first cell of `row`, whose Hash is given. Null if there is none. It cannot move on to
  // another row.
  [[nodiscard]] std::unique_ptr<Cursor> CursorOnRow(std::string_view family,
                                                    std::uint64_t read_point, std::string_view row,
                                                    std::uint64_t row_hash) const;

  [[nodiscard]] std::uint64_t first_sequence() const { return first_sequence_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t cells() const { return cells_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_cell_ttls() const { return has_cell_ttls_; }
  [[nodiscard]] TimeSpan time_span() const {
    return {min_timestamp_.load(std::memory_order_relaxed),
            max_timestamp_.load(std::memory_order_relaxed)};
  }

 private:
  const std::uint64_t first_sequence_;
  io::Arena cell_arena_;
  RowIndex rows_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<std::uint64_t> cells_ = 0;
  std::atomic<bool> only_puts_ = true;
  std::atomic<bool> has_cell_ttls_ = false;
  std::atomic<std::int64_t> min_timestamp_ = TimeSpan().min;
  std::atomic<std::int64_t> max_timestamp_ = TimeSpan().max;
};

}  // namespace hblite::storage
