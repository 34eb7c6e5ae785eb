// Random operations go to the engine and to a plain model, which must agree on every answer.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "tests/engine/fakes.h"
#include "tests/engine/generator.h"
#include "tests/engine/printing.h"
#include "tests/engine/simulated_disk.h"
#include "tests/engine/table_model.h"

namespace hblite::test {
namespace {

constexpr std::size_t kMinFilesToCompact = 3;
constexpr std::size_t kMaxFilesToCompact = 4;
constexpr std::size_t kMaxFiles = 12;  // From 16 on, the policy weighs selections differently.
constexpr std::size_t kMaxStores = 12;

struct Plan {
  Shape shape;
  int preloaded_puts;
  int operations;
  std::size_t budget_bytes;
};

// What the rounds reached, so that a test can show that it is not vacuous.
struct Coverage {
  std::uint64_t cells_read = 0;
  std::uint64_t partial_compactions = 0;
  std::uint64_t splits = 0;
  std::uint64_t largest_file_bytes = 0;
};

bool Same(const Cell& a, const Cell& b) {
  return CompareKeys(a, b) == 0 && a.value == b.value && a.ttl_ms == b.ttl_ms;
}

std::string Describe(const Query& query) {
  std::string text = fmt::format(
      "versions={} range={},{} family-ranges={} filter={} offset={} limit={}", query.max_versions,
      query.time_range.min, query.time_range.max, query.family_time_ranges.size(),
      query.filter != nullptr, query.store_offset, query.store_limit);
  for (const auto& [name, qualifiers] : query.columns.families()) {
    text += Bytes::ToStringBinary(fmt::format(" {}:{}", name, fmt::join(qualifiers, ",")));
  }
  return text;
}

class Round {
 public:
  Round(std::uint64_t seed, const Plan& plan, Coverage& coverage)
      : plan_(plan),
        coverage_(coverage),
        random_(seed),
        generate_(random_, plan.shape, model_.now) {
    model_.now = clock_->WallMillis();
    model_.schema = generate_.NewSchema();
    Open();
    db_->admin().CreateTable(model_.schema, generate_.NewSplits());
    NoteNewRegions();
  }

  void Run() {
    for (int i = 0; i < plan_.preloaded_puts; ++i) {
      WriteGroup({generate_.NewPut(generate_.AnyRow())});
      MakeRoom();
    }
    Compact(true, {});
    if (plan_.preloaded_puts > 0 && random_.OneIn(2)) Split();
    for (int i = 0; i < plan_.operations && !testing::Test::HasFailure(); ++i) {
      const int choice = random_.Between(0, 99);
      if (choice < 50) {
        Write();
        MakeRoom();
      } else if (choice < 75) {
        const Get get = generate_.NewGet();
        CheckGet(get, table().Get(get), model_.Read(get.row, get));
      } else if (choice < 90) {
        CheckScan(generate_.NewScan());
      } else if (choice < 94) {
        clock_->SetWall(model_.now += random_.Pick<std::int64_t>({1, 249, 250, 250, 500}));
      } else if (plan_.preloaded_puts == 0 || random_.OneIn(4)) {
        Maintain();
      }
    }
    CheckScan(Scan().Raw().WithAllVersions());
    CheckScan(Scan().Reversed());
  }

 private:
  using File = TableModel::File;
  struct Store : TableModel::Store {
    std::vector<File> files{};  // Oldest first.
    bool inherited = false;     // Then the sizes of its files are unknown.
  };

  [[nodiscard]] Table table() const { return db_->table("t"); }

  void Open() {
    Options options = ManualOptions(clock_);
    options.file_system = disk_;
    options.memory_budget_bytes = plan_.budget_bytes;
    options.configuration = {{"hbase.hstore.compaction.max", fmt::to_string(kMaxFilesToCompact)},
                             {"hbase.hstore.compaction.min.size", "1000000000"}};
    db_ = Connection::Open("/store", options);
  }

  void CheckCells(std::span<const Cell> actual, std::span<const Cell> expected,
                  const std::function<std::string()>& describe) {
    coverage_.cells_read += expected.size();
    if (std::ranges::equal(actual, expected, Same) || testing::Test::HasFailure()) return;
    const std::string row((expected.empty() ? actual : expected).front().row);
    std::string schema;
    for (const FamilyDescriptor& family : model_.schema.families) {
      for (const auto& [key, value] : family.ToAttributes()) {
        schema += fmt::format(" {}.{}={}", family.name, key, value);
      }
    }
    ADD_FAILURE() << fmt::format(
        "{} at {} on{}\n-- engine\n{:.3000}-- model\n{:.3000}-- stored in the model\n{:.6000}",
        describe(), model_.now, schema, Print(actual), Print(expected),
        Print(model_.Read(row, Scan().WithAllVersions(), true)));
  }

  void CheckGet(const Get& get, const Row& actual, const std::vector<Cell>& expected) {
    CheckCells(actual.cells(), expected, [&] { return "get " + Describe(get); });
  }

  void CheckScan(const Scan& scan) {
    const auto describe = [&] {
      return fmt::format(
          "scan {} {} {} {} reversed={} raw={} rows={} batch={} {}",
          scan.include_start_row ? "from" : "after", Bytes::ToStringBinary(scan.start_row),
          scan.include_stop_row ? "through" : "before", Bytes::ToStringBinary(scan.stop_row),
          scan.reversed, scan.raw, scan.limit, scan.batch, Describe(scan));
    };
    Scanner scanner = table().Scan(scan);
    const auto next = [&] {
      const Row* row = scanner.Next();
      return row == nullptr ? std::span<const Cell>() : row->cells();
    };
    for (const std::vector<Cell>& cells : model_.Scan(scan)) CheckCells(next(), cells, describe);
    CheckCells(next(), {}, describe);
  }

  // The model runs second and may throw too. Either gives nothing if a condition does not hold.
  void CheckWrite(const std::function<std::optional<Row>()>& engine,
                  const std::function<std::optional<std::vector<Cell>>()>& model) {
    std::optional<Row> row;
    std::optional<std::vector<Cell>> expected;
    const std::optional<ErrorCode> error = CodeOf([&] { row = engine(); });
    ASSERT_EQ(error, CodeOf([&] { expected = model(); }));
    ASSERT_EQ(row.has_value(), expected.has_value());
    if (!row) return;
    std::ranges::stable_sort(*expected, [](auto& a, auto& b) { return CompareKeys(a, b) < 0; });
    CheckCells(row->cells(), *expected, [] { return "the result of a write"; });
  }

  void WriteGroup(const std::vector<Mutation>& group) {
    CheckWrite(
        [&] { return group.size() == 1 ? table().Mutate(group[0]) : table().MutateRow({group}); },
        [&] { return model_.Write(group); });
  }

  void Write() {
    const std::string& row = generate_.AnyRow();
    const int choice = random_.Between(0, 19);
    if (choice < 13) return WriteGroup({generate_.NewMutation(row)});
    if (choice < 15) return WriteGroup(generate_.NewGroup(row));
    if (choice < 16) return WriteBatch();
    if (choice < 17) {
      const std::vector puts = {generate_.NewPut(row), generate_.NewPut(generate_.AnyRow())};
      table().Put(puts);
      model_.Write(std::vector<Mutation>(puts.begin(), puts.end()));
      return;
    }
    const CheckAndMutate request{generate_.NewCondition(row), generate_.NewGroup(row)};
    CheckWrite(
        [&] {
          const Outcome outcome = table().CheckAndMutate(request);
          return outcome.processed ? std::optional(outcome.row) : std::nullopt;
        },
        [&] { return model_.WriteIf(request.condition, request.mutations); });
  }

  void WriteBatch() {
    std::vector<Action> actions;
    for (int n = random_.Between(1, 6); n > 0; --n) {
      actions.push_back(random_.OneIn(4) ? Action(generate_.NewGet())
                                         : generate_.NewMutation(generate_.AnyRow()));
    }
    const std::vector<Outcome> outcomes = table().Batch(actions);
    std::map<std::uint64_t, std::vector<Mutation>> queues;
    for (std::size_t i = 0; i < actions.size(); ++i) {
      const auto outcome = [&] {
        if (outcomes.at(i).error) throw Error(*outcomes[i].error);
        return outcomes[i].row;
      };
      if (const auto* get = std::get_if<Get>(&actions[i])) {
        CheckGet(*get, outcome(), model_.Read(get->row, *get));
        continue;
      }
      const Mutation& mutation = std::get<Mutation>(actions[i]);
      const auto holds_row = [&](const Store& store) {
        return store.region.Contains(mutation.row());
      };
      std::vector<Mutation>& queue = queues[std::ranges::find_if(stores_, holds_row)->region.id];
      if (mutation.kind() < Mutation::Kind::kIncrement) {
        EXPECT_TRUE(outcome().empty());
        queue.push_back(mutation);
      } else {
        model_.Write(std::exchange(queue, {}));
        CheckWrite(outcome, [&] { return model_.Write({&mutation, 1}); });
      }
    }
    for (const auto& [region, queue] : queues) model_.Write(queue);
  }

  void Maintain() {
    StoreSelection selection;
    if (random_.OneIn(4)) selection.region_id = random_.Pick(stores_).region.id;
    if (random_.OneIn(4)) selection.families = {random_.Pick(stores_).family};
    const int choice = random_.Between(0, 39);
    if (choice < 3 && stores_.size() < kMaxStores) return Split();
    if (choice < 5) return MergeRegions();
    if (choice < 28) return Flush(selection);
    if (choice < 35) return Compact(choice >= 33, selection);
    if (choice < 39) return Reopen(choice >= 37);
    Flush({});
    db_->admin().ModifyTable(model_.schema = generate_.NewSchema());
  }

  void MakeRoom() {
    if (db_->admin().GetMetrics().memstore_bytes > plan_.budget_bytes / 8) Flush({});
  }

  void Reopen(bool crash) {
    if (crash) disk_ = disk_->After(SimulatedDisk::Crash::kLoseAll);
    db_.reset();
    Open();
    NoteFlush({});
  }

  void Flush(const StoreSelection& selection) {
    db_->admin().Flush("t", selection);
    NoteFlush(selection);
  }

  void MergeMemstores(const StoreSelection& selection) {
    for (Store* store : Select(selection)) {
      const File output = model_.Merge(*store, std::array{File()}, false);
      if (output.cells > 0) store->files.push_back(output);
    }
  }

  void NoteFlush(const StoreSelection& selection) {
    MergeMemstores(selection);
    CheckStores();
    Decongest();
  }

  void Decongest() {
    const auto crowded = [](const Store& store) { return store.files.size() >= kMaxFiles; };
    if (std::ranges::any_of(stores_, crowded)) Compact(false, {});
  }

  void Split() {
    const RegionInfo parent = random_.Pick(stores_).region;
    const std::string key = random_.OneIn(2) ? generate_.NewBound() : "";
    const auto error = CodeOf([&] { db_->admin().SplitRegion("t", parent.id, key); });
    if (!key.empty()) {
      ASSERT_EQ(!error, parent.Contains(key) && key != parent.start_key);
    }
    if (error) return Flush({.region_id = parent.id});
    ++coverage_.splits;
    MergeMemstores({.region_id = parent.id});
    NoteNewRegions();
  }

  void MergeRegions() {
    const std::vector<RegionInfo> regions = db_->admin().GetRegions("t");
    if (regions.size() < 2) return;
    const std::size_t first = random_.Below(regions.size() - 1);
    const std::vector ids = {regions[first + 1].id, regions[first].id};
    db_->admin().MergeRegions("t", ids);
    for (const std::uint64_t id : ids) MergeMemstores({.region_id = id});
    NoteNewRegions();
  }

  // Gives each store its share of the files of those that it replaces.
  void NoteNewRegions() {
    const std::vector<Store> before = std::exchange(stores_, {});
    for (const RegionInfo& region : db_->admin().GetRegions("t")) {
      for (const auto& family : model_.schema.families) {
        Store& heir = stores_.emplace_back(Store{{region, family.name}});
        for (const Store& old : before) {
          if (old.family == family.name) Inherit(old, heir);
        }
      }
    }
    CheckStores();
    Decongest();
  }

  static void Inherit(const Store& old, Store& heir) {
    for (File file : old.files) {
      file.start_row = std::max(file.start_row, heir.region.start_key);
      if (!heir.region.end_key.empty()) file.end_row = std::min(file.end_row, heir.region.end_key);
      if (file.start_row >= file.end_row) continue;
      heir.files.push_back(file);
      heir.inherited |= old.inherited || old.region.id != heir.region.id;
    }
  }

  void Compact(bool major, const StoreSelection& selection) {
    major = major || std::ranges::any_of(Select(selection), &Store::inherited);
    (db_->admin().*(major ? &Admin::MajorCompact : &Admin::Compact))("t", selection);
    for (Store* store : Select(selection)) {
      std::vector<File>& files = store->files;
      std::erase_if(files, [&](const File& file) {
        if (major || !model_.IsWhollyExpired(*store, file)) return false;
        EXPECT_EQ(model_.Merge(*store, {&file, 1}, false).cells, 0U);
        return true;
      });
      if (!major && files.size() < kMinFilesToCompact) continue;
      const auto count = std::ssize(files) > std::ptrdiff_t{kMaxFilesToCompact} && !major
                             ? std::ptrdiff_t{kMaxFilesToCompact}
                             : std::ssize(files);
      auto first = files.begin();
      for (auto at = first; files.end() - at >= count; ++at) {
        if (BytesOf({at, at + count}) < BytesOf({first, first + count})) first = at;
      }

      const bool all = count == std::ssize(files);
      coverage_.partial_compactions += all ? 0 : 1;
      const File output = model_.Merge(*store, {first, first + count}, all);
      first = files.erase(first, first + count);
      if (output.cells > 0) files.insert(first, output);
      store->inherited = false;
    }
    CheckStores();
  }

  static std::uint64_t BytesOf(std::span<const File> files) {
    std::uint64_t bytes = 0;
    for (const File& file : files) bytes += file.bytes;
    return bytes;
  }

  std::vector<Store*> Select(const StoreSelection& selection) {
    std::vector<Store*> selected;
    for (Store& store : stores_) {
      if (selection.region_id.value_or(store.region.id) != store.region.id) continue;
      if (!selection.families.empty() && selection.families[0] != store.family) continue;
      selected.push_back(&store);
    }
    return selected;
  }

  void CheckStores() {
    if (plan_.preloaded_puts == 0) CheckScan(Scan().Raw().WithAllVersions());
    auto store = stores_.begin();
    for (const RegionMetrics& region : db_->admin().GetRegionMetrics("t")) {
      for (const StoreMetrics& actual : region.stores) {
        const bool inherited = store->inherited;
        std::vector<File>& files = store++->files;
        std::uint64_t cells = 0;
        for (File& file : files) {
          cells += file.cells;
          if (file.bytes == 0 && !inherited) file.bytes = actual.file_bytes - BytesOf(files);
          coverage_.largest_file_bytes = std::max(coverage_.largest_file_bytes, file.bytes);
        }
        ASSERT_EQ(actual.files, files.size());
        ASSERT_EQ(actual.file_cells, cells);
      }
    }
  }

  Plan plan_;
  Coverage& coverage_;
  Random random_;
  TableModel model_;
  Generator generate_;
  std::vector<Store> stores_;

  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>(1'000'000);
  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  std::optional<Connection> db_;
};

Coverage RunRounds(int rounds, const Plan& plan) {
  Coverage coverage;
  for (int i = 0; i < rounds && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(fmt::format("seed {}", Seed(i)));
    Round(Seed(i), plan, coverage).Run();
  }
  EXPECT_GT(coverage.cells_read, static_cast<std::uint64_t>(rounds * plan.operations));
  EXPECT_GE(coverage.splits, static_cast<std::uint64_t>(rounds / 10));
  fmt::print("model: {} operations\n", rounds * plan.operations);
  return coverage;
}

constexpr std::size_t kMiB = 1 << 20;

TEST(Model, FewKeys) {
  const Shape shape{
      .rows = 3, .qualifiers = 3, .key_bytes = 0, .cells_per_put = 3, .value_bytes = 3};
  EXPECT_GT(RunRounds(200, {shape, 0, 600, 64 * kMiB}).partial_compactions, 100U);
}

TEST(Model, SomeKeys) {
  const Shape shape{
      .rows = 20, .qualifiers = 8, .key_bytes = 9, .cells_per_put = 6, .value_bytes = 300};
  EXPECT_GT(RunRounds(80, {shape, 0, 1000, 64 * kMiB}).partial_compactions, 100U);
}

TEST(Model, WideRowsSpanBlocks) {
  const Shape shape{
      .rows = 4, .qualifiers = 2000, .key_bytes = 20, .cells_per_put = 100, .value_bytes = 200};
  RunRounds(4, {shape, 200, 600, 8 * kMiB});
}

TEST(Model, LongKeys) {
  const Shape shape{
      .rows = 100, .qualifiers = 6, .key_bytes = 32'000, .cells_per_put = 3, .value_bytes = 20};
  RunRounds(3, {shape, 200, 500, 16 * kMiB});
}

TEST(Model, ManyRowsOverflowTheCache) {
  const Shape shape{
      .rows = 5000, .qualifiers = 5, .key_bytes = 12, .cells_per_put = 4, .value_bytes = 2000};
  // That is several index partitions.
  EXPECT_GT(RunRounds(4, {shape, 20'000, 1500, 4 * kMiB}).largest_file_bytes, 2 * kMiB);
}

TEST(Model, ValuesOutgrowBlocks) {
  const Shape shape{
      .rows = 100, .qualifiers = 4, .key_bytes = 4, .cells_per_put = 2, .value_bytes = 100'000};
  RunRounds(3, {shape, 500, 600, 8 * kMiB});
}

}  // namespace
}  // namespace hblite::test
