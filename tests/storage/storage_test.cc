// The cache on its own, and the work that reads of extreme shapes take, counted and not timed.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <thread>

#include "storage/rewrite.h"
#include "storage/store_scanner.h"
#include "tests/engine/random.h"

namespace hblite::storage {
namespace {

constexpr std::size_t kMiB = 1 << 20;

std::string BytesFor(std::size_t id) {
  return std::string(1 + id * 7919 % 20'000, static_cast<char>(id));
}

BlockCache::Pin FindOrOffer(BlockCache& cache, BlockCache::Slot& slot, std::size_t id,
                            std::size_t children = 0) {
  BlockCache::Pin pin;
  if (!BlockCache::Find(slot, pin)) pin = cache.Offer(slot, BytesFor(id), children);
  EXPECT_TRUE(!pin || pin.bytes() == BytesFor(id)) << id;
  return pin;
}

TEST(BlockCache, KeepsHotEntriesThroughAFloodOfOthers) {
  std::vector<BlockCache::Slot> slots(3000);
  io::PagePool pages(2 * kMiB);
  BlockCache cache(pages);
  for (std::size_t id = 0; id < slots.size(); ++id) {
    if (!FindOrOffer(cache, slots[id], id)) FindOrOffer(cache, slots[id], id);
    BlockCache::Pin hot;
    ASSERT_TRUE(BlockCache::Find(slots[id % 20], hot)) << id;
  }
  EXPECT_GT(std::count_if(slots.end() - 50, slots.end(), [](auto& slot) { return slot != 0; }), 40);
  EXPECT_LE(pages.used_bytes(), 2 * kMiB);
}

TEST(BlockCache, EvictsNothingForAnEntryThatFitsNoPage) {
  std::vector<BlockCache::Slot> slots(300);
  io::PagePool pages(kMiB);
  BlockCache cache(pages);
  for (std::size_t id = 1; id < slots.size(); ++id) FindOrOffer(cache, slots[id], id);
  const std::size_t before = cache.bytes();
  for (int i = 0; i < 4; ++i) EXPECT_FALSE(cache.Offer(slots[0], std::string(100'000, 'x'), 0));
  EXPECT_EQ(cache.bytes(), before);
}

TEST(BlockCache, GivesBackAllPagesButThoseBeingRead) {
  std::vector<BlockCache::Slot> slots(300);
  io::PagePool pages(kMiB);
  BlockCache cache(pages);
  BlockCache::Pin child = FindOrOffer(cache, *FindOrOffer(cache, slots[0], 0, 1).child(0), 1);
  for (std::size_t id = 1; id < slots.size(); ++id) FindOrOffer(cache, slots[id], id);
  EXPECT_EQ(pages.used_bytes(), kMiB);
  pages.Limit(0);
  EXPECT_EQ(pages.used_bytes(), io::kSmallPageBytes);
  EXPECT_EQ(child.bytes(), BytesFor(1));
  child = {};
  pages.Limit(0);
  EXPECT_EQ(pages.used_bytes(), 0U);
  EXPECT_EQ(cache.bytes(), 0U);
}

TEST(BlockCache, StaysRightUnderThreadsWhileItsRoomChanges) {
  constexpr std::size_t kChildren = 10;
  std::vector<BlockCache::Slot> slots(40);
  io::PagePool pages(kMiB);
  BlockCache cache(pages);
  std::atomic<int> cached = 0;
  const auto read = [&](int seed) {
    test::Random random(test::Seed(seed));
    BlockCache::Pin block;  // Outlives its index, as in a cursor.
    for (int i = 0; i < 20'000; ++i) {
      const std::size_t id = random.Below(1 + random.Below(slots.size()));
      const std::size_t place = random.Below(kChildren);
      if (const BlockCache::Pin index = FindOrOffer(cache, slots[id], id, kChildren)) {
        block = FindOrOffer(cache, *index.child(place), id * kChildren + place);
        cached += block ? 1 : 0;
      }
      if (random.OneIn(500)) pages.Give(pages.Take(random.Between(1, 8) * io::kSmallPageBytes));
    }
  };
  {
    const std::jthread a(read, 1);
    const std::jthread b(read, 2);
    read(3);
  }
  EXPECT_GT(cached, 10'000);
  cache.Forget(slots);
  EXPECT_EQ(cache.bytes(), 0U);
}

// Each test reads its cells from the memstore, and again from a file.
class Work : public testing::Test {
 protected:
  struct Cost {
    std::uint64_t cells = 0;
    std::uint64_t moves = 0;
    std::uint64_t blocks = 0;
    std::string last_value;
  };

  Work() { disk_->CreateFolder("/store"); }

  void Add(const Cell& cell) {
    if (!store_.active) store_.active = std::make_shared<Memstore>(memstore_pages_, sequence_);
    store_.active->Add({&cell, 1}, ++sequence_);
  }

  void Flush() {
    const VisibilityRules rules{.family = &family_, .purpose = Purpose::kMinorRewrite};
    const auto file =
        Rewrite({.active = store_.active, .frozen = {}, .files = {}}, rules, pool_, ++sequence_);
    store_.files.push_back(FilePart::Whole(file.value()));
    store_.active = nullptr;
  }

  // Pauses after each cell, as a scan in batches would.
  Cost Read(const RowBounds& bounds, VisibilityRules rules) {
    rules.family = &family_;
    const auto blocks = [&] {
      return pool_.counters().cache_hits.total() + pool_.counters().cache_misses.total();
    };
    const std::uint64_t blocks_before = blocks();
    Cost cost;
    BlockUse use;
    StoreScanner scanner(store_.Open(bounds, rules, sequence_, use), rules);
    while (scanner.valid()) {
      scanner.ReadRow([&](const Cell& cell) {
        ++cost.cells;
        cost.last_value = cell.value;
        return false;
      });
      EXPECT_FALSE(pages_.overdrawn());
    }
    cost.moves = scanner.moves();
    cost.blocks = blocks() - blocks_before;
    return cost;
  }

  void ExpectSeek(const VisibilityRules& rules, std::string_view last_value) {
    const Cost cost = Read(RowBounds::Only("row"), rules);
    EXPECT_EQ(cost.last_value, last_value);
    EXPECT_LT(cost.moves, 40U);
    EXPECT_LE(cost.blocks, 5U);
  }

  void InMemstoreAndFile(const std::function<void()>& check) {
    check();
    Flush();
    check();
  }

  FamilyDescriptor family_{.name = "f", .max_versions = kAllVersions};
  std::shared_ptr<FileSystem> disk_ = NewMemoryFileSystem(1 << 30);
  io::PagePool memstore_pages_{0};
  io::PagePool pages_{2 * kMiB};
  FilePool pool_{{*disk_, "/store"}, pages_};
  Store store_;
  std::uint64_t sequence_ = 0;
};

TEST_F(Work, OneOfFiveMillionColumnsIsASeekAndAllOfThemStream) {
  constexpr int kColumns = 5'000'000;
  for (int i = 0; i < kColumns; ++i) {
    const std::string name = std::to_string(10'000'000 + i);
    Add({.row = "row",
         .qualifier = name,
         .value = std::string_view(name).substr(6),
         .timestamp = 1});
  }
  InMemstoreAndFile([&] {
    const Qualifiers one{"14321098"};
    ExpectSeek({.qualifiers = &one}, "98");
  });
  EXPECT_EQ(Read({}, {}).cells, kColumns);
}

TEST_F(Work, OneOfAMillionVersionsIsASeek) {
  for (const char* qualifier : {"", "q"}) {
    for (int i = 1; i <= 1'000'000; ++i) {
      Add({.row = "row", .qualifier = qualifier, .value = std::to_string(i), .timestamp = i});
    }
  }
  InMemstoreAndFile([&] {
    const Qualifiers one{"q"};
    for (const Qualifiers* columns : {&one, static_cast<const Qualifiers*>(nullptr)}) {
      ExpectSeek({.qualifiers = columns, .max_versions = 1}, "1000000");
      ExpectSeek({.time_range = TimeRange::At(77), .qualifiers = columns}, "77");
    }
  });
  // A marker among the newer versions is met on the way.
  Add({.row = "row", .qualifier = "q", .timestamp = 500'000, .type = CellType::kDeleteColumn});
  EXPECT_EQ(Read(RowBounds::Only("row"), {.time_range = TimeRange::At(77)}).cells, 1U);
}

TEST_F(Work, TheWritesOfAHotCounterAreSoughtPast) {
  for (int i = 0; i < 100'000; ++i) {
    Add({.row = "row", .qualifier = "q", .value = std::to_string(i), .timestamp = i / 50'000});
  }
  InMemstoreAndFile([&] {
    const Qualifiers one{"q"};
    ExpectSeek({.max_versions = 1}, "99999");
    ExpectSeek({}, "49999");
    ExpectSeek({.qualifiers = &one}, "49999");
  });
}

TEST_F(Work, OldVersionsOfManyColumnsAreJumped) {
  for (int i = 0; i < 10'000; ++i) {
    Add({.row = "row",
         .qualifier = std::to_string(i % 10),
         .value = std::string(50, 'x') + std::to_string(i),
         .timestamp = i});
  }
  InMemstoreAndFile([&] {
    const Cost cost = Read(RowBounds::Only("row"), {.max_versions = 1});
    EXPECT_EQ(cost.cells, 10U);
    EXPECT_TRUE(cost.last_value.ends_with("x9999"));
    EXPECT_EQ(cost.moves, 20U);
  });
}

TEST_F(Work, ARewriteGivesUpWithinARowOnceItsFileIsTooLarge) {
  for (int i = 0; i < 1000; ++i)
    Add({.row = "row", .value = std::string(1000, 'x'), .timestamp = i});
  const VisibilityRules rules{.family = &family_, .purpose = Purpose::kMinorRewrite};
  EXPECT_FALSE(Rewrite(store_, rules, pool_, 1, [](auto bytes) { return bytes <= 900'000; }));
  EXPECT_TRUE(disk_->List("/store").empty());
  EXPECT_TRUE(Rewrite(store_, rules, pool_, 1, [](auto bytes) { return bytes <= 1'100'000; }));
}

TEST_F(Work, AMillionDeletedRowsAreEachPassedOnce) {
  constexpr std::uint64_t kRows = 1'000'000;
  const auto key = [](std::uint64_t i) { return std::to_string(10 * kRows + i); };
  for (std::uint64_t i = 0; i <= kRows; ++i) Add({.row = key(i), .qualifier = "q", .timestamp = 1});
  Flush();
  for (std::uint64_t i = 0; i < kRows; ++i) {
    Add({.row = key(i), .timestamp = 2, .type = CellType::kDeleteFamily});
  }
  InMemstoreAndFile([&] {
    const Cost cost = Read({}, {});
    EXPECT_EQ(cost.cells, 1U);
    EXPECT_LE(cost.moves, 2 * kRows + 1);
    EXPECT_LE(cost.blocks, pool_.file_bytes() / (8 << 10));
  });
}

}  // namespace
}  // namespace hblite::storage
