#include "storage/row_index.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "model/order.h"
#include "model/prefetch.h"

namespace hblite::storage {
namespace {

using Node = SkipList::Node;

constexpr std::size_t kLookAhead = 16;

std::string_view KeyOf(Node* node) { return RowEntry::KeyOf(node->payload()); }
int HeightOf(Node* node) { return LoadFixed<std::uint8_t>(node->payload() + sizeof(RowEntry)); }

// Eight bytes of a key settle most comparisons without a visit to the row.
struct Sortable {
  std::uint64_t digits;
  Node* node;

  bool operator<(const Sortable& other) const {
    return digits != other.digits ? digits < other.digits
                                  : CompareBytes(KeyOf(node), KeyOf(other.node)) < 0;
  }
};

// The chain from `newest` back to `end`. The digits start where the keys first differ.
std::vector<Sortable> Sorted(Node* newest, const Node* end) {
  std::string_view common = KeyOf(newest);
  std::size_t count = 0;
  for (Node* node = newest; node != end; node = node->Next(), ++count) {
    common = {common.begin(), std::ranges::mismatch(common, KeyOf(node)).in1};
  }
  std::vector<Sortable> rows(count);
  for (Node* node = newest; node != end; node = node->Next()) {
    char digits[sizeof(std::uint64_t)] = {};
    KeyOf(node).copy(digits, sizeof digits, common.size());
    rows[--count] = {__builtin_bswap64(LoadFixed<std::uint64_t>(digits)), node};
  }
  if (!std::is_sorted(rows.begin(), rows.end())) std::sort(rows.begin(), rows.end());
  return rows;
}

}  // namespace

// Open addressing. It grows by copying, and the old table stays in the arena for its readers. The
// spare low bits of each pointer hold three bits of the hash, which save most false visits.
class RowIndex::Table {
 public:
  static constexpr std::size_t kLeastBytesPerRow = 12;

  static Table* New(io::Arena& arena, std::size_t rows) {
    const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(8, rows + (rows + 1) / 2));
    auto* slots = reinterpret_cast<Slot*>(arena.Allocate(capacity * sizeof(Slot)));
    std::uninitialized_value_construct_n(slots, capacity);
    return new (arena.Allocate(sizeof(Table))) Table({slots, capacity});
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

  void Expect(std::uint64_t hash) const { __builtin_prefetch(&At(hash)); }

  [[nodiscard]] bool HasRoomFor(std::size_t rows) const { return rows * 3 <= slots_.size() * 2; }

  Table* Doubled(io::Arena& arena) const {
    Table* larger = New(arena, slots_.size());
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (char* ahead = At(i + kLookAhead).load(std::memory_order_relaxed)) Prefetch(ahead, 65);
      if (char* tagged = At(i).load(std::memory_order_relaxed))
        larger->Add(NodeIn(tagged), Hash(KeyIn(tagged)));
    }
    return larger;
  }

 private:
  using Slot = std::atomic<char*>;
  static constexpr std::uintptr_t kTagBits = alignof(Node) - 1;

  explicit Table(std::span<Slot> slots) : slots_(slots) {}

  static std::uintptr_t TagOf(std::uint64_t hash) { return hash >> 61 & kTagBits; }
  static std::uintptr_t TagIn(char* p) { return reinterpret_cast<std::uintptr_t>(p) & kTagBits; }
  static Node* NodeIn(char* tagged) { return reinterpret_cast<Node*>(tagged - TagIn(tagged)); }
  static std::string_view KeyIn(char* tagged) { return RowEntry::KeyOf(NodeIn(tagged)->payload()); }
  [[nodiscard]] Slot& At(std::size_t i) const { return slots_[i & (slots_.size() - 1)]; }

  std::span<Slot> slots_;
};

RowIndex::RowIndex(io::PagePool& pages, io::Arena& cell_arena)
    : row_arena_(pages),
      cell_arena_(cell_arena),
      ordered_(row_arena_, SkipList::kMaxHeight),
      table_arena_(pages) {
  ordered_.Place(end_, RowsBefore({}));
}

Node* RowIndex::Find(std::string_view row, std::uint64_t hash) const {
  const Table* table = table_.load(std::memory_order_acquire);
  return (table != nullptr ? *table : BuildTable()).Find(row, hash);
}

void RowIndex::Expect(std::string_view row) const {
  if (const Table* table = table_.load(std::memory_order_acquire)) table->Expect(Hash(row));
}

Node* RowIndex::FindOrAdd(std::string_view row) {
  if (table_ == nullptr) {
    if (Node* last = AddAtEnd(row)) return last;
  }
  const std::uint64_t hash = Hash(row);
  if (Node* node = Find(row, hash)) return node;

  if (!table_.load()->HasRoomFor(size_ + 1)) table_ = table_.load()->Doubled(table_arena_);
  Node* node = NewRow(row);
  node->Link(0, newest_.load(std::memory_order_relaxed));
  newest_.store(node, std::memory_order_release);
  table_.load()->Add(node, hash);
  return node;
}

Node* RowIndex::NewRow(std::string_view row) {
  const int height = SkipList::HeightFor(++size_);
  const std::size_t bytes = sizeof(RowEntry) + 1 + sizeof(std::uint16_t) + row.size();
  return SkipList::NewNode(row_arena_, height, bytes, [&](char* payload) {
    new (payload) RowEntry{SkipList(cell_arena_)};
    char* size = WriteFixed(payload + sizeof(RowEntry), static_cast<std::uint8_t>(height));
    return WriteBytes(WriteFixed(size, static_cast<std::uint16_t>(row.size())), row);
  });
}

// Null if the row belongs before the last one, or if a reader has just built the table.
Node* RowIndex::AddAtEnd(std::string_view row) {
  const std::lock_guard lock(order_mutex_);
  const int order = size_ == 0 ? 1 : CompareBytes(row, KeyOf(end_.before[0]));
  if (order < 0 || table_ != nullptr) return nullptr;
  if (order > 0) {
    Node* node = NewRow(row);
    ordered_.Link(node, HeightOf(node), end_);
  }
  return end_.before[0];
}

[[gnu::noinline]] RowIndex::Table& RowIndex::BuildTable() const {
  const std::lock_guard lock(order_mutex_);
  if (table_ != nullptr) return *table_;
  Table* table = Table::New(table_arena_, size_);
  for (Node* next = ordered_.First(); next != nullptr;) {
    std::array<std::pair<Node*, std::uint64_t>, kLookAhead> some;
    std::size_t count = 0;
    for (; next != nullptr && count < some.size(); next = next->Next()) {
      some[count] = {next, Hash(KeyOf(next))};
      table->Expect(some[count++].second);
    }
    for (const auto& [node, hash] : std::span(some).first(count)) table->Add(node, hash);
  }
  table_ = table;
  return *table;
}

std::size_t RowIndex::bytes() const {
  return row_arena_.bytes() +
         (table_ != nullptr ? table_arena_.bytes() : size_ / 64 * 64 * Table::kLeastBytesPerRow);
}

const SkipList& RowIndex::InOrder() const {
  if (newest_in_order_ == newest_) return ordered_;
  const std::lock_guard lock(order_mutex_);
  Node* const newest = newest_;
  if (newest == newest_in_order_) return ordered_;
  const std::vector<Sortable> rows = Sorted(newest, newest_in_order_);
  SkipList::Finger finger;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + kLookAhead < rows.size())
      Prefetch(rows[i + kLookAhead].node->payload() - sizeof(Node), 65);
    Node* node = rows[i].node;
    ordered_.Place(finger, RowsBefore(KeyOf(node)));
    ordered_.Link(node, HeightOf(node), finger);
  }
  newest_in_order_ = newest;
  return ordered_;
}

}  // namespace hblite::storage
