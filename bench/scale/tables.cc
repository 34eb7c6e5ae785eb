#include <fmt/core.h>
#include <gflags/gflags.h>
#include <sys/resource.h>

#include <system_error>

#include "bench/common/data.h"
#include "bench/scale/parts.h"
#include "bench/scale/timing.h"
#include "hblite/hblite.h"

DEFINE_uint64(tables, 2000, "tables: how many");
DEFINE_uint64(regions, 5, "tables: regions in each table, each of which holds a file");
DEFINE_uint64(open_files, 256, "tables: the limit on file descriptors");

namespace hblite::bench {
namespace {

constexpr std::uint64_t kGets = 100'000;
constexpr std::uint64_t kCreates = 101;

// Positions in the readings.
enum { kOpen, kCreate, kGetAgain, kGetAtRandom };

struct Layout {
  std::uint64_t tables;
  std::uint64_t regions;  // In each table. Region r holds the row RowKey(r).
};

std::string NameOf(std::uint64_t table) { return fmt::format("t{}", table); }

TableDescriptor Descriptor(std::uint64_t table) {
  return {.name = NameOf(table), .families = {{.name = "f"}}};
}

void LimitOpenFiles() {
  const rlimit limit{FLAGS_open_files, FLAGS_open_files};
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
    throw std::system_error(errno, std::generic_category(), "--open_files");
  }
}

void Fill(const Connection& db, const Layout& layout) {
  std::vector<std::string> split_keys;
  for (std::uint64_t region = 1; region < layout.regions; ++region) {
    split_keys.emplace_back(RowKey(region));
  }
  for (std::uint64_t table = 0; table < layout.tables; ++table) {
    const std::string name = NameOf(table);
    db.admin().CreateTable(Descriptor(table), split_keys);
    std::vector<Put> puts;
    for (std::uint64_t region = 0; region < layout.regions; ++region) {
      puts.emplace_back(RowKey(region)).Add("f", "q", name);
    }
    db.table(name).Put(puts);
    db.admin().Flush(name);
    for (const RegionMetrics& region : db.admin().GetRegionMetrics(name)) {
      Expect(region.stores.front().files == 1, "the count of a region's files");
    }
  }
}

Readings Use(const std::string& folder, const Options& options, const Layout& layout) {
  const double start = WallSeconds();
  const Connection db = Connection::Open(folder, options);
  const double open_ms = (WallSeconds() - start) * 1e3;
  std::vector<Table> tables;
  tables.reserve(layout.tables);
  for (std::uint64_t table = 0; table < layout.tables; ++table) {
    tables.push_back(db.table(NameOf(table)));
  }
  const std::uint64_t regions = layout.tables * layout.regions;
  const auto get = [&](std::uint64_t region) {
    const Table& table = tables[region / layout.regions];
    const Row row = table.Get(Get(RowKey(region % layout.regions)));
    Expect(row.Value("f", "q") == table.name(), "a get");
  };
  const auto create = [&](std::uint64_t number) {
    db.admin().CreateTable(Descriptor(layout.tables + number));
  };
  const double first_get = MedianMicros(regions, get);
  return {{"Open, ms", open_ms},
          {"Create a table, µs", MedianMicros(kCreates, create)},
          {"Get one row again, µs", MedianMicros(kGets, [&](auto) { get(regions / 2); })},
          {"Get from a region at random, µs",
           MedianMicros(kGets, [&](std::uint64_t step) { get(Scramble(step) % regions); })},
          {"First get from a region, µs", first_get},
          {"Peak resident, MiB", PeakResidentMib()}};
}

Readings Measure(const Layout& layout, std::size_t memory_bytes) {
  const TemporaryFolder folder;
  const Options options{.memory_budget_bytes = memory_bytes};
  RunApart("filling the tables", [&] {
    LimitOpenFiles();
    Fill(Connection::Open(folder.path(), options), layout);
    return std::string();
  });
  return Apart("using the tables", [&] {
    LimitOpenFiles();
    return Use(folder.path(), options, layout);
  });
}

}  // namespace

void RunTables(std::size_t memory_bytes) {
  if (FLAGS_tables == 0 || FLAGS_regions == 0) {
    throw std::runtime_error("--tables and --regions need at least one");
  }
  const Readings one = Measure({1, 1}, memory_bytes);
  const Readings many = Measure({FLAGS_tables, FLAGS_regions}, memory_bytes);
  PrintBeside(fmt::format("With {} file descriptors", FLAGS_open_files), "One table", one,
              fmt::format("{} tables, {} regions", FLAGS_tables, FLAGS_tables * FLAGS_regions),
              many);
  const auto within_twice = [&](int line) {
    return Verdict(many[line].value <= 2 * one[line].value);
  };
  fmt::print(
      "\nOpening in under a second: {}. At most twice the cost to create a table: {}; to get a row "
      "again: {}; to get from a region at random: {}.\n",
      Verdict(many[kOpen].value < 1000), within_twice(kCreate), within_twice(kGetAgain),
      within_twice(kGetAtRandom));
}

}  // namespace hblite::bench
