// storage/skip_list.h: an ordered list that any number of readers walk while one writer adds to it.
//
// Nodes live in an arena and never move or leave. A node is filled in before a release store links
// it, so a reader either misses it or sees all of it. The list does not know the order: searches
// take a predicate that says whether a payload lies before the place sought.
//
//   | link 2 | link 1 | link 0 | payload ... |       A Node* points at link 0.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <new>

#include "io/arena.h"
#include "model/prefetch.h"

namespace hblite::storage {

class SkipList {
 public:
  static constexpr int kMaxHeight = 12;

  class Node {
   public:
    [[nodiscard]] Node* Next(int level = 0) const {
      return (&link_)[-level].load(std::memory_order_acquire);
    }
    [[nodiscard]] char* payload() { return reinterpret_cast<char*>(this + 1); }

    void Link(int level, Node* next) { (&link_)[-level].store(next, std::memory_order_release); }

   private:
    std::atomic<Node*> link_ = nullptr;
  };

  // The last node before some place, at each level. Kept between inserts, it makes one that lands
  // right after the last cost no search.
  struct Finger {
    std::array<Node*, kMaxHeight> before;
    bool set = false;
    std::uint32_t stretch = 0;  // Inserts since the last search.
  };

  // A list that is filled by Link needs its full height from the start.
  explicit SkipList(io::Arena& arena, int height = 1) : head_(NewHead(arena, height)) {}

  [[nodiscard]] Node* First() const { return head_.load(std::memory_order_acquire)->Next(); }

  [[nodiscard]] int height() const { return height_.load(std::memory_order_relaxed); }

  // For prefetching: the nodes added first lie right after the head.
  [[nodiscard]] const char* head_address() const { return reinterpret_cast<char*>(head_.load()); }

  // The nodes on both sides of a place. Either may be null.
  struct Gap {
    Node* before;
    Node* after;
  };

  Gap Find(const auto& is_before, Finger* finger = nullptr) const {
    int level = height_.load(std::memory_order_acquire) - 1;  // Before the head, which may grow.
    Node* const head = head_.load(std::memory_order_acquire);
    Node* node = head;
    Node* after = nullptr;
    for (; level >= 0; --level) {
      Node* next = node->Next(level);
      for (; next != after; next = node->Next(level)) {
        if (level > 0) __builtin_prefetch(node->Next(level - 1));  // In case `next` is too far.
        if (!is_before(next->payload())) break;
        node = next;
      }
      if (level == 2) Prefetch(node->payload(), 1024);  // Nodes that came in order lie in order.
      after = next;
      if (finger != nullptr) finger->before[level] = node;
    }
    return {node == head ? nullptr : node, after};
  }

  // Adds a node at the place that `is_before` names. `fill` writes at most `max_bytes` of payload
  // and returns its end; it may look at `finger`, which is then in place, but must not use `arena`.
  Node* Insert(io::Arena& arena, Finger& finger, const auto& is_before, std::size_t max_bytes,
               const auto& fill) {
    if (++size_ == kShortListSize) {
      GrowHead(arena);
      finger.set = false;
    }
    Place(finger, is_before);
    // In a long stretch of neighbours every fourth can be taller, which halves a search.
    const int height = size_ < kShortListSize ? 1
                       : finger.stretch < kShortListSize
                           ? HeightFor(size_)
                           : std::min(1 + std::countr_zero(finger.stretch) / 2, kMaxHeight);
    Node* node = NewNode(arena, height, max_bytes, fill);
    Link(node, height, finger);
    return node;
  }

  // The three steps of Insert.
  void Place(Finger& finger, const auto& is_before) const {
    const bool fits = finger.set && Fits(finger, is_before);
    finger.stretch = fits ? finger.stretch + 1 : 0;
    if (!fits) Find(is_before, &finger);
  }

  static Node* NewNode(io::Arena& arena, int height, std::size_t max_bytes, const auto& fill) {
    Node* node = NodeAt(arena.Reserve(height * sizeof(Node) + max_bytes), height);
    arena.Commit(fill(node->payload()));
    return node;
  }

  void Link(Node* node, int height, Finger& finger) {
    const int old_height = height_.load(std::memory_order_relaxed);
    for (int level = 0; level < height; ++level) {
      Node* before = level < old_height ? finger.before[level] : head_.load();
      node->Link(level, before->Next(level));
      before->Link(level, node);
      finger.before[level] = node;
    }
    if (height > old_height) height_.store(height, std::memory_order_release);
    finger.set = true;
  }

  // Each level holds about a quarter of the one below. Mixing a count keeps runs repeatable.
  static int HeightFor(std::uint64_t count) {
    constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
    std::uint64_t bits = count * kOdd;
    bits = (bits ^ bits >> 32) * kOdd;
    return std::min(1 + std::countl_zero(bits) / 2, kMaxHeight);
  }

 private:
  // Most rows have few cells, and their lists do without the room for upper levels.
  static constexpr std::uint32_t kShortListSize = 16;

  static Node* NodeAt(char* memory, int height) {
    for (int level = 1; level < height; ++level, memory += sizeof(Node)) new (memory) Node;
    return new (memory) Node;
  }

  static Node* NewHead(io::Arena& arena, int height) {
    return NodeAt(arena.Allocate(height * sizeof(Node)), height);
  }

  // A reader who holds the old head misses only nodes that are added after it began.
  void GrowHead(io::Arena& arena) {
    Node* head = NewHead(arena, kMaxHeight);
    head->Link(0, First());
    head_.store(head, std::memory_order_release);
  }

  static bool Fits(const Finger& finger, const auto& is_before) {
    Node* next = finger.before[0]->Next();
    return is_before(finger.before[0]->payload()) &&
           (next == nullptr || !is_before(next->payload()));
  }

  std::atomic<Node*> head_;
  std::atomic<int> height_ = 1;
  std::uint32_t size_ = 0;
};

}  // namespace hblite::storage
