// storage/memstore.h: the sorted, in-memory part of a store.
//
// A skip list of rows, each with its own skip list of cells, and a hash table that finds a row
// without a search. So a mutation costs at most one search among rows, its cells go in one after
// another, and a row of a million columns can still be sought in. Nothing is overwritten: a delete
// is one more cell, and so is a new version.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "storage/arena.h"
#include "storage/cursor.h"
#include "storage/skip_list.h"
#include "storage/time_span.h"

namespace hblite::storage {

// One writer at a time, beside any number of readers.
class Memstore {
 public:
  // Every cell added will have a sequence of at least `first_sequence`.
  Memstore(io::PagePool& pages, std::uint64_t first_sequence);

  // The cells share one row. They may be in any order, though sorted is fastest.
  void Add(std::span<const Cell> cells, std::uint64_t sequence);

  // A cursor sees the cells whose sequence is at most `read_point`, and must not outlive this.
  [[nodiscard]] std::unique_ptr<Cursor> NewCursor(std::string_view family,
                                                  std::uint64_t read_point) const;

  // On the first cell of `row`, whose Hash is given. Null if there is none.
  [[nodiscard]] std::unique_ptr<Cursor> CursorOnRow(std::string_view family,
                                                    std::uint64_t read_point, std::string_view row,
                                                    std::uint64_t row_hash) const;

  [[nodiscard]] std::uint64_t first_sequence() const { return first_sequence_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t cells() const { return cells_.load(std::memory_order_relaxed); }
  [[nodiscard]] TimeSpan time_span() const {
    return {min_timestamp_.load(std::memory_order_relaxed),
            max_timestamp_.load(std::memory_order_relaxed)};
  }

 private:
  class RowTable;

  SkipList::Node* FindOrAddRow(std::string_view row);

  const std::uint64_t first_sequence_;
  Arena row_arena_;  // Apart from the cells, so that a search among rows stays in the CPU's cache.
  Arena cell_arena_;
  SkipList rows_;
  SkipList::Finger last_row_{};
  std::size_t row_count_ = 0;
  std::atomic<RowTable*> row_table_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<std::uint64_t> cells_ = 0;
  std::atomic<bool> only_puts_ = true;
  std::atomic<std::int64_t> min_timestamp_ = TimeSpan().min;
  std::atomic<std::int64_t> max_timestamp_ = TimeSpan().max;
};

}  // namespace hblite::storage
