// Every figure here should stay level as the table, and with it each request, grows.
#include <fmt/core.h>
#include <gflags/gflags.h>

#include "bench/common/data.h"
#include "bench/scale/parts.h"
#include "bench/scale/timing.h"
#include "bench/stores/hblite_idle.h"
#include "hblite/hblite.h"

DEFINE_uint64(rows, 300'000, "features: rows in the larger table; the smaller has 10,000");

namespace hblite::bench {
namespace {

constexpr std::uint64_t kControl = 10'000;
constexpr std::uint64_t kCalls = 5000;
constexpr std::string_view kFamily = "f";

class Features {
 public:
  Features(const std::string& folder, std::size_t memory_bytes, std::uint64_t rows)
      : folder_(folder),
        rows_(rows),
        db_(Connection::Open(folder + "/store", {.memory_budget_bytes = memory_bytes})),
        admin_(db_.admin()),
        table_(Create("t", 1)) {}

  Readings Measure() {
    Load();
    Filters();
    RowWrites();
    LargeRequests();
    Maintenance();
    ChangeFeed();
    return readings_;
  }

 private:
  // Its families are "f", "f1", "f2" and so on.
  [[nodiscard]] Table Create(const std::string& name, std::uint64_t families) const {
    TableDescriptor table{
        .name = name, .families = {{.name = "f"}}, .durability = Durability::kSyncWal};
    for (std::uint64_t i = 1; i < families; ++i)
      table.families.push_back({.name = fmt::format("f{}", i)});
    admin_.CreateTable(table);
    return db_.table(name);
  }

  void Load() {
    for (std::uint64_t row = 0; row < rows_; ++row) {
      const Record record = data_.Row(row);
      Put put(record.key, static_cast<std::int64_t>(row));
      for (std::uint32_t column = 0; column < record.end_column; ++column) {
        put.Add(kFamily, data_.Qualifier(column), data_.Value(record, column));
      }
      table_.Put(put);
    }
    admin_.Flush("t");
    AwaitIdle(admin_);
  }

  // Each call does `units` of what the title counts.
  void Time(const char* title, std::uint64_t calls, std::uint64_t units,
            const std::function<void(std::uint64_t)>& call) {
    readings_.push_back({title, MedianMicros(calls, call) / static_cast<double>(units)});
  }

  [[nodiscard]] RowKey AnyRow(std::uint64_t step) const {
    return data_.Key(Scramble(step) % rows_);
  }

  static std::uint64_t CountCells(const Table& table, const Scan& scan) {
    std::uint64_t cells = 0;
    for (const Row& row : table.Scan(scan)) cells += row.size();
    return cells;
  }

  void TimeScan(const char* title, const Scan& scan, std::uint64_t units, std::uint64_t cells) {
    Time(title, 3, units, [&](auto) { Expect(CountCells(table_, scan) == cells, title); });
  }

  void TimeFilter(const char* title, std::string_view filter, std::uint64_t cells_in_each_row) {
    TimeScan(title, Scan().WithFilter(*ParseFilter(filter)), rows_, rows_ * cells_in_each_row);
  }

  void Filters() {
    TimeScan("Scan, a row", Scan(), rows_, 10 * rows_);
    TimeScan("Scan one column, a row", Scan().AddColumn(kFamily, "q5"), rows_, rows_);
    TimeScan("Scan the newest 100 rows by time range, a row of the table",
             Scan().WithTimeRange(static_cast<std::int64_t>(rows_) - 100, kLatestTimestamp), rows_,
             1000);
    TimeFilter("Count rows, a row", "FirstKeyOnlyFilter() AND KeyOnlyFilter()", 1);
    TimeFilter("Column pagination, a row", "ColumnPaginationFilter(2, 5)", 2);
    TimeFilter("Column prefixes, a row", "MultipleColumnPrefixFilter('q2', 'q7')", 2);
    TimeFilter("Regular expression on keys, a row", "RowFilter(=, 'regexstring:[0-9]+x$')", 0);
    TimeFilter("Substring of values, a row", "ValueFilter(=, 'substring:no such text')", 0);
    TimeFilter("Either of two column tests, a row",
               "SingleColumnValueFilter('f', 'q1', =, 'binary:a') OR "
               "SingleColumnValueFilter('f', 'q8', =, 'binary:b')",
               0);
    std::vector<MultiRowRangeFilter::Range> ranges;
    std::vector<FuzzyRowFilter::Key> keys;
    for (std::uint64_t row = 0; row < rows_ / 100; ++row) {
      const std::string key(data_.Key(row));
      ranges.push_back({key, true, key, true});
      keys.push_back({key, std::string(kRowKeyBytes - 1, '\0') + '\1'});
    }
    TimeScan("Ranges for 1% of the rows, a range", Scan().WithFilter(MultiRowRangeFilter(ranges)),
             ranges.size(), 10 * ranges.size());
    TimeScan("Fuzzy keys for 1% of the rows, a key", Scan().WithFilter(FuzzyRowFilter(keys)),
             keys.size(), 10 * keys.size());
  }

  void RowWrites() {
    Time("Check and put", kCalls, 1, [&](std::uint64_t step) {
      const RowKey row = AnyRow(step);
      const CheckAndMutate request{Condition::IfNotExists(row, kFamily, "absent"),
                                   {Put(row).Add(kFamily, "q0", "new")}};
      Expect(table_.CheckAndMutate(request).processed, "check and put");
    });
    Time("Append", kCalls, 1, [&](std::uint64_t step) {
      Expect(table_.Append(Append(AnyRow(step)).Add(kFamily, "q1", "x")).size() == 1, "append");
    });
    Time("Delete the newest version", kCalls, 1,
         [&](std::uint64_t step) { table_.Delete(Delete(AnyRow(step)).AddColumn(kFamily, "q9")); });
    Time("Increment one hot counter", rows_, 1, [&](std::uint64_t step) {
      const Row row = table_.Increment(Increment("hot").Add(kFamily, "n", 1));
      Expect(Bytes::ToLong(*row.Value(kFamily, "n")) == static_cast<std::int64_t>(step + 1),
             "increment");
    });
    Time("Overwrite and get one hot row", rows_, 1, [&](auto) {
      table_.Put(Put("hot").Add(kFamily, "a", "value").Add(kFamily, "b", "value"));
      Expect(table_.Get(Get("hot")).size() == 3, "a get of the hot row");
    });
    const Table queue = Create("queue", 1);
    Time("Put, scan for and delete the head of a queue", rows_ / 100, 1, [&](std::uint64_t step) {
      queue.Put(Put(RowKey(step), 1).Add(kFamily, "q", "job"));
      Expect(CountCells(queue, Scan().WithLimit(1)) == 1, "the head of the queue");
      queue.Delete(Delete(RowKey(step)));
    });
  }

  void TimePutAndGet(const char* title, const Table& table, const Put& put, const Get& get,
                     std::uint64_t units) {
    Time(title, 9, units, [&](auto) {
      table.Put(put);
      Expect(table.Get(get).size() == put.cells().size(), title);
    });
  }

  void LargeRequests() {
    const Table table = Create("large", rows_ / 1000);
    TimePutAndGet("Put and get a value of 10 B for each row, a KB", table,
                  Put("value").Add(kFamily, "q", std::string(10 * rows_, 'x')), Get("value"),
                  rows_ / 100);
    Put columns("columns");
    Get named("columns");
    for (std::uint64_t i = 0; i < rows_ / 10; ++i) {
      columns.Add(kFamily, data_.Key(i), "value");
      named.AddColumn(kFamily, data_.Key(i));
    }
    TimePutAndGet("Put and get by name a column for each 10 rows, a column", table, columns, named,
                  rows_ / 10);
    Put families("families");
    for (const FamilyDescriptor& family : admin_.DescribeTable("large").families) {
      families.Add(family.name, "q", "value");
    }
    TimePutAndGet("Put and get a family for each 1,000 rows, a family", table, families,
                  Get("families"), rows_ / 1000);
    std::vector<Action> mixed;
    for (std::uint64_t i = 0; i < rows_ / 100; ++i) {
      mixed.emplace_back(Put(data_.Key(i)).Add(kFamily, "q", "value"));
      mixed.emplace_back(Increment(data_.Key(i)).Add(kFamily, "n", 1));
      mixed.emplace_back(Get(data_.Key(i)).AddFamily(kFamily));
    }
    Time("Batch of puts, increments and gets, an action", 5, mixed.size(),
         [&](auto) { Expect(table.Batch(mixed).back().row.size() == 2, "a batch"); });
  }

  void ChangeFeed() {
    Feed feed(db_);
    FeedPosition from;
    const auto count = [](ChangeStream stream) {
      std::uint64_t changes = 0;
      while (stream.Next() != nullptr) ++changes;
      return changes;
    };
    feed.Subscribe("bench", "t");
    Time("Feed: snapshot, a row", 3, rows_, [&](auto) {
      ChangeStream stream = feed.Snapshot("bench");
      from = stream.header().position;
      Expect(count(std::move(stream)) == rows_ + 1, "a snapshot");  // With the hot row.
    });
    Time("Feed: read that finds nothing", 100, 1,
         [&](auto) { Expect(count(feed.Read("bench", from)) == 0, "an idle read"); });
    const std::uint64_t changed = rows_ / 10;
    Time("Feed: put to a subscribed table", changed, 1, [&](std::uint64_t step) {
      table_.Put(Put(data_.Key(step * 10)).Add(kFamily, "q0", "changed"));
    });
    for (const auto& [title, view] :
         {std::pair("Feed: every change, a change", FeedView::kEveryChange),
          {"Feed: changed rows, a row", FeedView::kChangedRows}}) {
      const auto read = [&, view = view] { return feed.Read("bench", from, view); };
      Time(title, 3, changed, [&](auto) { Expect(count(read()) == changed, "the changes"); });
    }
    Time("Feed: major compaction of a subscribed table, a row", 1, rows_, [&](auto) {
      admin_.Flush("t");
      admin_.MajorCompact("t");
    });
  }

  void Maintenance() {
    const auto clone = [](std::uint64_t number) { return fmt::format("clone{}", number); };
    Time("Major compaction, a row", 1, rows_, [&](auto) {
      admin_.Flush("t");
      admin_.MajorCompact("t");
    });
    Time("Backup, a row", 3, rows_,
         [&](auto n) { admin_.Backup(fmt::format("{}/{}", folder_, n)); });
    Time("Snapshot", 5, 1, [&](auto n) { admin_.Snapshot({.name = clone(n), .table = "t"}); });
    Time("Clone a snapshot", 5, 1, [&](auto n) { admin_.CloneSnapshot(clone(n), clone(n)); });
    Time("Alter", 5, 1, [&](auto) { admin_.ModifyTable(admin_.DescribeTable("t")); });
    Time("Split and merge", 5, 1, [&](auto n) {
      admin_.Split(clone(n), "8");
      const std::vector<RegionInfo> halves = admin_.GetRegions(clone(n));
      admin_.MergeRegions(clone(n), {halves.at(0).id, halves.at(1).id});
    });
    Time("Disable and truncate", 5, 1, [&](auto n) {
      admin_.DisableTable(clone(n));
      admin_.TruncateTable(clone(n));
    });
  }

  const Data data_{{}};
  std::string folder_;
  std::uint64_t rows_;
  Connection db_;
  Admin admin_;
  Table table_;
  Readings readings_;
};

}  // namespace

void RunFeatures(std::size_t memory_bytes) {
  if (FLAGS_rows < kControl) throw std::runtime_error("--rows needs at least 10000");
  const auto run = [&](std::uint64_t rows) {
    const TemporaryFolder folder;
    return Apart("features", [&] { return Features(folder.path(), memory_bytes, rows).Measure(); });
  };
  PrintBeside("µs", Figure(kControl) + " rows", run(kControl),
              Figure(static_cast<double>(FLAGS_rows)) + " rows", run(FLAGS_rows));
}

}  // namespace hblite::bench
