// storage/row_index.h: the rows of a memstore, by key and in order.
//
// A write or a get needs one row, and a hash table finds it. Only scans and flushes need the order,
// and a search for a row's place in it would be most of the cost of a write. So new rows wait in a
// chain, and whoever next needs the order sorts them all at once and links them into a skip list.
//
// Rows that come in order, as from a sorted file or a clock, need neither a search nor a sort. They
// go straight to the end of the list, and there is no hash table until a row has to be looked up.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "io/arena.h"
#include "model/coding.h"
#include "model/order.h"
#include "storage/skip_list.h"

namespace hblite::storage {

// The payload of a node in the list of rows.
//
//   | cells | height 1 | key size 2 | key |
struct RowEntry {
  SkipList cells;

  static RowEntry& Of(SkipList::Node* node) {
    return *reinterpret_cast<RowEntry*>(node->payload());
  }

  static std::string_view KeyOf(const char* payload) {
    const char* size = payload + sizeof(RowEntry) + 1;
    return {size + sizeof(std::uint16_t), LoadFixed<std::uint16_t>(size)};
  }
};

// For searches of the list of rows.
inline auto RowsBefore(std::string_view row) {
  return [row](const char* payload) { return CompareBytes(RowEntry::KeyOf(payload), row) < 0; };
}

// One writer at a time, beside any number of readers.
class RowIndex {
 public:
  using Node = SkipList::Node;

  // The lists of the rows' cells start in `cell_arena`.
  RowIndex(io::PagePool& pages, io::Arena& cell_arena);

  // `hash` is the key's Hash.
  [[nodiscard]] Node* Find(std::string_view row, std::uint64_t hash) const;
  Node* FindOrAdd(std::string_view row);

  // Starts to fetch what a look-up of the row will read.
  void Expect(std::string_view row) const;

  // Holds at least the rows that were added before the call.
  [[nodiscard]] const SkipList& InOrder() const;

  // For the writer. It counts a table that a reader may yet build.
  [[nodiscard]] std::size_t bytes() const;

 private:
  class Table;

  Node* NewRow(std::string_view row);
  Node* AddAtEnd(std::string_view row);
  Table& BuildTable() const;

  io::Arena
      row_arena_;  // Apart from the cells, so that a search among rows stays in the CPU's cache.
  io::Arena& cell_arena_;
  std::size_t size_ = 0;
  std::atomic<Node*> newest_ = nullptr;  // Until a row is in the list, it links to the one before.

  // Its holder is the list's one writer. While there is no table, it guards everything.
  mutable std::mutex order_mutex_;
  mutable std::atomic<Node*> newest_in_order_ = nullptr;
  mutable SkipList ordered_;
  SkipList::Finger end_;  // Of the list, while there is no table.
  mutable io::Arena table_arena_;
  mutable std::atomic<Table*> table_ = nullptr;
};

}  // namespace hblite::storage
