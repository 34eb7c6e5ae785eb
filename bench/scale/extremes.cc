#include <fmt/core.h>
#include <gflags/gflags.h>

#include "bench/common/data.h"
#include "bench/scale/parts.h"
#include "bench/scale/timing.h"
#include "bench/stores/hblite_idle.h"
#include "hblite/hblite.h"

DEFINE_uint64(columns, 5'000'000, "extremes: columns in the wide row");
DEFINE_uint64(versions, 1'000'000, "extremes: versions of the one cell");
DEFINE_uint64(deleted, 1'000'000, "extremes: deleted rows to scan across");

namespace hblite::bench {
namespace {

constexpr std::uint64_t kControl = 1000;
constexpr std::uint64_t kGets = 20'000;
constexpr int kBatch = 1000;
constexpr std::string_view kFamily = "f";
constexpr std::string_view kRow = "row";

// 100 bytes that say which number they belong to.
std::string ValueOf(std::uint64_t number) { return std::string(RowKey(number)).append(84, '.'); }

bool Holds(const Cell& cell, std::uint64_t number) {
  return cell.value.starts_with(RowKey(number));
}

// One table, and the count of the things in it.
class Fixture {
 public:
  Fixture(const std::string& folder, std::size_t memory_bytes, std::uint64_t count)
      : count(count),
        db_(Connection::Open(folder, {.memory_budget_bytes = memory_bytes})),
        table_(db_.table("t")) {
    // It keeps deleted cells, or a compaction might leave the scan nothing to cross.
    const FamilyDescriptor family{
        .name = "f", .max_versions = kAllVersions, .keep_deleted_cells = KeepDeletedCells::kTrue};
    db_.admin().CreateTable(
        {.name = "t", .families = {family}, .durability = Durability::kSyncWal});
  }

  [[nodiscard]] const Table& table() const { return table_; }

  // Writes make(0), make(1) and so on in batches, then flushes. Returns the time for each.
  template <typename Make>
  double Write(const Make& make) {
    const double start = WallSeconds();
    std::vector<std::invoke_result_t<Make, std::uint64_t>> batch;
    for (std::uint64_t number = 0; number < count; batch.clear()) {
      while (number < count && batch.size() < kBatch) batch.push_back(make(number++));
      Apply(batch);
    }
    db_.admin().Flush("t");
    AwaitIdle(db_.admin());
    return (WallSeconds() - start) * 1e6 / static_cast<double>(count);
  }

  // `get` is given numbers at random.
  double TimeGets(const std::function<void(std::uint64_t)>& get) const {
    return MedianMicros(kGets, [&](std::uint64_t step) { get(Scramble(step) % count); });
  }

  // Checks that the scan gives `cells` cells, and shows each to `check` with its position.
  double TimeScan(const Scan& scan, std::uint64_t cells,
                  const std::function<bool(const Cell&, std::uint64_t)>& check) const {
    const double micros = MedianMicros(3, [&](std::uint64_t /*round*/) {
      std::uint64_t seen = 0;
      for (const Row& row : table_.Scan(scan)) {
        for (const Cell& cell : row) Expect(check(cell, seen++), "a scanned cell");
      }
      Expect(seen == cells, "the count of scanned cells");
    });
    return micros / static_cast<double>(count);
  }

  void ExpectOnly(const Get& get, std::uint64_t number) const {
    const Row row = table_.Get(get);
    Expect(row.size() == 1 && Holds(row.cells().front(), number), "a get");
  }

  const std::uint64_t count;

 private:
  void Apply(const std::vector<Put>& puts) const { table_.Put(puts); }
  void Apply(const std::vector<Delete>& deletes) const { table_.Delete(deletes); }

  Connection db_;
  Table table_;
};

Readings WideRow(Fixture& store) {
  // A prime stride visits each column once, in scattered order.
  const auto put = [&](std::uint64_t step) {
    const std::uint64_t column = step * 2'654'435'761 % store.count;
    return Put(kRow).Add(kFamily, RowKey(column), 1, ValueOf(column));
  };
  const auto get = [&](std::uint64_t column) {
    store.ExpectOnly(Get(kRow).AddColumn(kFamily, RowKey(column)), column);
  };
  return {{"Load, µs a column", store.Write(put)},
          {"Get one column at random, µs", store.TimeGets(get)},
          {"Get one column again, µs", store.TimeGets([&](auto) { get(store.count / 2); })},
          {"Scan in batches of 1,000, µs a column",
           store.TimeScan(Scan().WithBatch(kBatch), store.count, Holds)}};
}

Readings ManyVersions(Fixture& store) {
  store.table().Put(Put(kRow).Add(kFamily, "next", 0, ValueOf(0)));
  const auto put = [](std::uint64_t version) {
    return Put(kRow).Add(kFamily, "cell", static_cast<std::int64_t>(version), ValueOf(version));
  };
  const auto get_newest = [&](std::uint64_t /*any*/) {
    store.ExpectOnly(Get(kRow).AddColumn(kFamily, "cell"), store.count - 1);
  };
  const auto get_old = [&](std::uint64_t version) {
    store.ExpectOnly(
        Get(kRow).AddColumn(kFamily, "cell").WithTimestamp(static_cast<std::int64_t>(version)),
        version);
  };
  const auto get_row = [&](std::uint64_t /*any*/) {
    Expect(store.table().Get(Get(kRow)).size() == 2, "a get of the row");
  };
  const auto newest_first = [&](const Cell& cell, std::uint64_t position) {
    return Holds(cell, store.count - 1 - position);
  };
  const Scan history = Scan().AddColumn(kFamily, "cell").WithAllVersions().WithBatch(kBatch);
  return {{"Load, µs a version", store.Write(put)},
          {"Get the newest, µs", store.TimeGets(get_newest)},
          {"Get the row, with a column after the cell, µs", store.TimeGets(get_row)},
          {"Get one timestamp at random, µs", store.TimeGets(get_old)},
          {"Scan in batches of 1,000, µs a version",
           store.TimeScan(history, store.count, newest_first)}};
}

Readings DeletedRows(Fixture& store) {
  store.Write([](std::uint64_t row) { return Put(RowKey(row)).Add(kFamily, "q", ValueOf(row)); });
  store.table().Put(Put(kRow).Add(kFamily, "q", ValueOf(0)));  // After all the others.
  const auto get = [&](std::uint64_t row) {
    Expect(store.table().Get(Get(RowKey(row))).empty(), "a get of a deleted row");
  };
  return {{"Delete, µs a row", store.Write([](std::uint64_t row) { return Delete(RowKey(row)); })},
          {"Scan across them, µs a row", store.TimeScan(Scan(), 1, Holds)},
          {"Get one at random, µs", store.TimeGets(get)}};
}

void Compare(const std::string& title, Readings (*measure)(Fixture&), std::uint64_t count,
             std::size_t memory_bytes) {
  if (count == 0) return;
  const auto run = [&](std::uint64_t size) {
    const TemporaryFolder folder;
    return Apart(title, [&] {
      Fixture store(folder.path(), memory_bytes, size);
      Readings readings = measure(store);
      readings.push_back({"Peak resident, MiB", PeakResidentMib()});
      return readings;
    });
  };
  PrintBeside(title, Figure(kControl), run(kControl), Figure(static_cast<double>(count)),
              run(count));
}

}  // namespace

void RunExtremes(std::size_t memory_bytes) {
  Compare("Columns in one row", WideRow, FLAGS_columns, memory_bytes);
  Compare("Versions of one cell", ManyVersions, FLAGS_versions, memory_bytes);
  Compare("Deleted rows", DeletedRows, FLAGS_deleted, memory_bytes);
}

}  // namespace hblite::bench
