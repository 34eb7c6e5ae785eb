#include "storage/memstore.h"

#include <limits>

#include "model/order.h"
#include "model/prefetch.h"
#include "storage/cell_codec.h"

namespace hblite::storage {
namespace {

using Node = SkipList::Node;

// The payload of a node in the list of rows. The key's size and the key follow it.
struct RowEntry {
  SkipList cells;

  static RowEntry& Of(Node* node) { return *reinterpret_cast<RowEntry*>(node->payload()); }

  static std::string_view KeyOf(const char* payload) {
    const char* size = payload + sizeof(RowEntry);
    return {size + sizeof(std::uint16_t), LoadFixed<std::uint16_t>(size)};
  }
};

auto RowsBefore(std::string_view row) {
  return [row](const char* payload) { return CompareBytes(RowEntry::KeyOf(payload), row) < 0; };
}

void DecodePayload(const char* payload, Cell& cell) {
  Decoder in({payload, std::numeric_limits<std::ptrdiff_t>::max()});  // We wrote it: no bound.
  DecodeCell(in, cell);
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
  MemstoreCursor(const SkipList& rows, std::string_view family, std::uint64_t read_point,
                 bool only_puts)
      : Cursor(family, only_puts), rows_(rows), read_point_(read_point) {}

  bool Seek(const Cell& key) override {
    Node* row = rows_.Find(RowsBefore(key.row)).after;
    if (row == nullptr) return false;
    if (RowEntry::KeyOf(row->payload()) != key.row) return EnterRow(row) || NextRow();
    SetRow(row);
    return SeekInRow(key) || NextRow();
  }

  bool SeekRowBefore(std::string_view row) override {
    Node* found = row.empty() ? rows_.Find([](const char*) { return true; }).before
                              : rows_.Find(RowsBefore(row)).before;
    while (found != nullptr && !EnterRow(found)) found = rows_.Find(RowsBefore(cell_.row)).before;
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

  bool SeekInRow(const Cell& key) override {
    return SettleFrom(RowEntry::Of(row_).cells.Find(CellsBefore(key)).after);
  }

  bool EnterRow(Node* row) {
    SetRow(row);
    return SettleFrom(RowEntry::Of(row).cells.First());
  }

 private:
  // Rows lie in the order written, so a scan would wait for memory at each one.
  static void PrefetchAfter(const Node* row) {
    Node* next = row->Next();
    if (next == nullptr) return;
    __builtin_prefetch(next->Next());
    Prefetch(RowEntry::Of(next).cells.head_address(), 1024);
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

  const SkipList& rows_;
  const std::uint64_t read_point_;
  Node* row_ = nullptr;
  Node* node_ = nullptr;
};

}  // namespace

// Open addressing. It grows by copying, and the old table stays in the arena for its readers. The
// spare low bits of each pointer hold three bits of the hash, which save most false visits.
class Memstore::RowTable {
 public:
  static RowTable* New(Arena& arena, std::size_t capacity) {
    auto* slots = reinterpret_cast<Slot*>(arena.Allocate(capacity * sizeof(Slot)));
    std::uninitialized_value_construct_n(slots, capacity);
    return new (arena.Allocate(sizeof(RowTable))) RowTable({slots, capacity});
  }

  [[nodiscard]] Node* Find(std::string_view row, std::uint64_t hash) const {
    for (std::size_t i = hash;; ++i) {
      char* tagged = At(i).load(std::memory_order_acquire);
      if (tagged == nullptr) return nullptr;
      if (TagIn(tagged) == TagOf(hash) && SameBytes(KeyIn(tagged), row)) return NodeIn(tagged);
    }
  }

  void Add(Node* node, std::uint64_t hash) {
    std::size_t i = hash;
    while (At(i).load(std::memory_order_relaxed) != nullptr) ++i;
    At(i).store(reinterpret_cast<char*>(node) + TagOf(hash), std::memory_order_release);
  }

  [[nodiscard]] bool HasRoomFor(std::size_t rows) const { return rows * 3 <= slots_.size() * 2; }

  RowTable* Doubled(Arena& arena) const {
    RowTable* larger = New(arena, slots_.size() * 2);
    for (const Slot& slot : slots_) {
      if (char* tagged = slot.load()) larger->Add(NodeIn(tagged), Hash(KeyIn(tagged)));
    }
    return larger;
  }

 private:
  using Slot = std::atomic<char*>;
  static constexpr std::uintptr_t kTagBits = alignof(Node) - 1;

  explicit RowTable(std::span<Slot> slots) : slots_(slots) {}

  static std::uintptr_t TagOf(std::uint64_t hash) { return hash >> 61 & kTagBits; }
  static std::uintptr_t TagIn(char* p) { return reinterpret_cast<std::uintptr_t>(p) & kTagBits; }
  static Node* NodeIn(char* tagged) { return reinterpret_cast<Node*>(tagged - TagIn(tagged)); }
  static std::string_view KeyIn(char* tagged) { return RowEntry::KeyOf(NodeIn(tagged)->payload()); }
  [[nodiscard]] Slot& At(std::size_t i) const { return slots_[i & (slots_.size() - 1)]; }

  std::span<Slot> slots_;
};

Memstore::Memstore(io::PagePool& pages, std::uint64_t first_sequence)
    : first_sequence_(first_sequence),
      row_arena_(pages),
      cell_arena_(pages),
      rows_(row_arena_),
      row_table_(RowTable::New(row_arena_, 8)) {}

Node* Memstore::FindOrAddRow(std::string_view row) {
  const std::uint64_t hash = Hash(row);
  if (Node* node = row_table_.load()->Find(row, hash)) return node;

  if (!row_table_.load()->HasRoomFor(++row_count_)) {
    row_table_ = row_table_.load()->Doubled(cell_arena_);
  }
  const std::size_t size = sizeof(RowEntry) + sizeof(std::uint16_t) + row.size();
  Node* node = rows_.Insert(row_arena_, last_row_, RowsBefore(row), size, [&](char* payload) {
    new (payload) RowEntry{SkipList(cell_arena_)};
    char* key = WriteFixed(payload + sizeof(RowEntry), static_cast<std::uint16_t>(row.size()));
    return WriteBytes(key, row);
  });
  row_table_.load()->Add(node, hash);
  return node;
}

void Memstore::Add(std::span<const Cell> cells, std::uint64_t sequence) {
  SkipList& list = RowEntry::Of(FindOrAddRow(cells.front().row)).cells;
  SkipList::Finger finger;
  TimeSpan span = time_span();
  for (Cell cell : cells) {
    cell.sequence = sequence;
    list.Insert(cell_arena_, finger, CellsBefore(cell), MaxEncodedBytes(cell), [&](char* payload) {
      Stamp none;
      return EncodeCell(payload, cell, none);
    });
    span.Include(cell);
    if (cell.is_marker()) only_puts_ = false;
  }
  min_timestamp_.store(span.min, std::memory_order_relaxed);
  max_timestamp_.store(span.max, std::memory_order_relaxed);
  cells_.store(this->cells() + cells.size(), std::memory_order_relaxed);
  bytes_.store(row_arena_.bytes() + cell_arena_.bytes(), std::memory_order_relaxed);
}

std::unique_ptr<Cursor> Memstore::NewCursor(std::string_view family,
                                            std::uint64_t read_point) const {
  return std::make_unique<MemstoreCursor>(rows_, family, read_point, only_puts_);
}

std::unique_ptr<Cursor> Memstore::CursorOnRow(std::string_view family, std::uint64_t read_point,
                                              std::string_view row, std::uint64_t row_hash) const {
  Node* node = row_table_.load(std::memory_order_acquire)->Find(row, row_hash);
  if (node == nullptr) return nullptr;
  auto cursor = std::make_unique<MemstoreCursor>(rows_, family, read_point, only_puts_);
  return cursor->EnterRow(node) ? std::move(cursor) : nullptr;
}

}  // namespace hblite::storage
