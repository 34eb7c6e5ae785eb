#include "storage/memstore.h"

#include <limits>

#include "model/order.h"
#include "model/prefetch.h"
#include "storage/cell_codec.h"

namespace hblite::storage {
namespace {

using Node = SkipList::Node;

// A node holds one cell. If its column had older cells when it came, a shortcut to the oldest of
// them comes first, so that a read of a hot row passes its versions in one hop.
//
//   | 0, which no cell starts with | address of the older node | cell |
constexpr std::size_t kShortcutBytes = 1 + sizeof(void*);

Node* ShortcutIn(const char* payload) {
  return *payload == 0 ? static_cast<Node*>(LoadFixed<void*>(payload + 1)) : nullptr;
}

[[gnu::always_inline]] inline void DecodePayload(const char* payload, Cell& cell) {
  if (*payload == 0) payload += kShortcutBytes;
  Decoder in({payload, std::numeric_limits<std::ptrdiff_t>::max()});  // We wrote it: no bound.
  DecodeCell(in, cell);
}

// For a cell that goes just before `next`.
char* WriteShortcut(char* payload, const Cell& cell, Node* next) {
  if (next == nullptr) return payload;
  Cell older;
  DecodePayload(next->payload(), older);
  if (!SameBytes(older.qualifier, cell.qualifier)) return payload;
  Node* further = ShortcutIn(next->payload());
  return WriteFixed<void*>(WriteFixed<char>(payload, 0), further != nullptr ? further : next);
}

// A cell goes before those with an equal key, so that the latest write comes first.
auto CellsBefore(const Cell& key) {
  return [&key](const char* payload) {
    Cell cell;
    DecodePayload(payload, cell);
    return CompareInRow(cell, key) < 0;
  };
}

class MemstoreCursor final : public Cursor {
 public:
  MemstoreCursor(const RowIndex& rows, std::string_view family, std::uint64_t read_point,
                 bool only_puts)
      : Cursor(family, only_puts), rows_(rows), read_point_(read_point) {}

  bool Seek(const Cell& key) override {
    Node* row = ordered().Find(RowsBefore(key.row)).after;
    if (row == nullptr) return false;
    if (RowEntry::KeyOf(row->payload()) != key.row) return EnterRow(row) || NextRow();
    SetRow(row);
    return SeekInRow(key) || NextRow();
  }

  bool SeekRowBefore(std::string_view row) override {
    Node* found = row.empty() ? ordered().Find([](const char*) { return true; }).before
                              : ordered().Find(RowsBefore(row)).before;
    while (found != nullptr && !EnterRow(found))
      found = ordered().Find(RowsBefore(cell_.row)).before;
    return found != nullptr;
  }

  bool NextRow() override {
    Node* row = row_->Next();
    while (row != nullptr && !EnterRow(row)) row = row->Next();
    if (row != nullptr) PrefetchAfter(row);
    return row != nullptr;
  }

  bool PreviousRow() override { return SeekRowBefore(cell_.row); }
  bool NextInRow() override { return SettleFrom(node_->Next()); }

  bool SkipTo(const Cell& key) override {
    // In a wide row a column that is asked for by name is seldom near.
    const bool is_far = key.type == CellType::kMaximum && RowEntry::Of(row_).cells.height() > 4;
    for (int steps = is_far ? 1 : 8; steps > 0; --steps) {
      Node* oldest = ShortcutIn(node_->payload());
      if (oldest != nullptr && IsPastColumn(key, cell_.qualifier)) node_ = oldest;
      if (!NextInRow()) return false;
      if (CompareInRow(cell_, key) >= 0) return true;
    }
    return SeekInRow(key);
  }

  bool SeekInRow(const Cell& key) override {
    return SettleFrom(RowEntry::Of(row_).cells.Find(CellsBefore(key)).after);
  }

  bool EnterRow(Node* row) {
    SetRow(row);
    return SettleFrom(RowEntry::Of(row).cells.First());
  }

 private:
  // Asked for once: the rows that are added after that lie beyond the read point.
  const SkipList& ordered() {
    return ordered_ != nullptr ? *ordered_ : *(ordered_ = &rows_.InOrder());
  }

  // Rows lie in the order written, so a scan would wait for memory at each one.
  static void PrefetchAfter(const Node* row) {
    Node* next = row->Next();
    if (next == nullptr) return;
    __builtin_prefetch(next->Next());
    Prefetch(RowEntry::Of(next).cells.head_address(), 1280);
  }

  void SetRow(Node* row) {
    row_ = row;
    cell_.row = RowEntry::KeyOf(row->payload());
  }

  bool SettleFrom(Node* node) {
    for (node_ = node; node_ != nullptr; node_ = node_->Next()) {
      DecodePayload(node_->payload(), cell_);
      if (cell_.sequence <= read_point_) return true;
    }
    return false;
  }

  const RowIndex& rows_;
  const SkipList* ordered_ = nullptr;
  const std::uint64_t read_point_;
  Node* row_ = nullptr;
  Node* node_ = nullptr;
};

}  // namespace

Memstore::Memstore(io::PagePool& pages, std::uint64_t first_sequence)
    : first_sequence_(first_sequence), cell_arena_(pages), rows_(pages, cell_arena_) {}

void Memstore::Add(std::span<const Cell> cells, std::uint64_t sequence) {
  SkipList& list = RowEntry::Of(rows_.FindOrAdd(cells.front().row)).cells;
  SkipList::Finger finger;
  TimeSpan span = time_span();
  for (Cell cell : cells) {
    cell.sequence = sequence;
    const std::size_t max_bytes = kShortcutBytes + MaxEncodedBytes(cell);
    list.Insert(cell_arena_, finger, CellsBefore(cell), max_bytes, [&](char* payload) {
      Stamp none;
      return EncodeCell(WriteShortcut(payload, cell, finger.before[0]->Next()), cell, none);
    });
    span.Include(cell);
    if (cell.is_marker()) only_puts_ = false;
    if (cell.ttl_ms != kNoTtl && !has_cell_ttls_) has_cell_ttls_ = true;
  }
  min_timestamp_.store(span.min, std::memory_order_relaxed);
  max_timestamp_.store(span.max, std::memory_order_relaxed);
  cells_.store(this->cells() + cells.size(), std::memory_order_relaxed);
  bytes_.store(rows_.bytes() + cell_arena_.bytes(), std::memory_order_relaxed);
}

std::unique_ptr<Cursor> Memstore::NewCursor(std::string_view family,
                                            std::uint64_t read_point) const {
  return std::make_unique<MemstoreCursor>(rows_, family, read_point, only_puts_);
}

std::unique_ptr<Cursor> Memstore::CursorOnRow(std::string_view family, std::uint64_t read_point,
                                              std::string_view row, std::uint64_t row_hash) const {
  Node* node = rows_.Find(row, row_hash);
  if (node == nullptr) return nullptr;
  Prefetch(RowEntry::Of(node).cells.head_address(), 1024);
  auto cursor = std::make_unique<MemstoreCursor>(rows_, family, read_point, only_puts_);
  return cursor->EnterRow(node) ? std::move(cursor) : nullptr;
}

}  // namespace hblite::storage
