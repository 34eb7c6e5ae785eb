#include "storage/row_index.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "model/order.h"
#include "model/prefetch.h"

namespace hblite::storage {
namespace {

using Node = SkipList::Node;

constexpr std::size_t kLookAhead = 16;

std::string_view KeyOf(Node* node) { return RowEntry::KeyOf(node->payload()); }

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
  static Table* New(Arena& arena, std::size_t capacity) {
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

  Table* Doubled(Arena& arena) const {
    Table* larger = New(arena, slots_.size() * 2);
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

RowIndex::RowIndex(Arena& row_arena, Arena& cell_arena)
    : row_arena_(row_arena),
      cell_arena_(cell_arena),
      table_(Table::New(row_arena, 8)),
      ordered_(row_arena, SkipList::kMaxHeight) {}

Node* RowIndex::Find(std::string_view row, std::uint64_t hash) const {
  return table_.load(std::memory_order_acquire)->Find(row, hash);
}

void RowIndex::Expect(std::string_view row) const {
  table_.load(std::memory_order_acquire)->Expect(Hash(row));
}

Node* RowIndex::FindOrAdd(std::string_view row) {
  const std::uint64_t hash = Hash(row);
  if (Node* node = Find(row, hash)) return node;

  if (!table_.load()->HasRoomFor(++size_)) table_ = table_.load()->Doubled(cell_arena_);
  const int height = SkipList::HeightFor(size_);
  const std::size_t bytes = sizeof(RowEntry) + 1 + sizeof(std::uint16_t) + row.size();
  Node* node = SkipList::NewNode(row_arena_, height, bytes, [&](char* payload) {
    new (payload) RowEntry{SkipList(cell_arena_)};
    char* size = WriteFixed(payload + sizeof(RowEntry), static_cast<std::uint8_t>(height));
    return WriteBytes(WriteFixed(size, static_cast<std::uint16_t>(row.size())), row);
  });
  node->Link(0, newest_.load(std::memory_order_relaxed));
  newest_.store(node, std::memory_order_release);
  table_.load()->Add(node, hash);
  return node;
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
    const std::string_view key = KeyOf(node);
    const int height = LoadFixed<std::uint8_t>(node->payload() + sizeof(RowEntry));
    ordered_.Place(finger, RowsBefore(key));
    ordered_.Link(node, height, finger);
  }
  newest_in_order_ = newest;
  return ordered_;
}

}  // namespace hblite::storage
