// What the controls cost, on a store in memory: reset, save and restore, and watching for hazards.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "hblite/controls.h"

namespace hblite {
namespace {

constexpr int kRuns = 9;

double Milliseconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double Median(std::vector<double> figures) {
  std::ranges::sort(figures);
  return figures[figures.size() / 2];
}

std::string RowKey(int index) { return fmt::format("{:08x}", index * 2654435761U); }

void Load(const Table& table, int rows, std::int64_t timestamp = kLatestTimestamp) {
  const std::string value(100, 'v');
  for (int i = 0; i < rows; ++i) table.Put(Put(RowKey(i), timestamp).Add("f", "q", value));
}

void TimeCheckpoints(int tables, int rows, bool flushed) {
  const Connection db = Connection::OpenInMemory();
  Controls controls(db);
  for (int i = 0; i < tables; ++i) {
    const std::string name = fmt::format("t{}", i);
    db.admin().CreateTable({.name = name, .families = {{.name = "f"}}});
    Load(db.table(name), rows / tables);
    if (flushed) db.admin().Flush(name);
  }
  std::vector<double> saves;
  std::vector<double> resets;
  std::vector<double> restores;
  for (int run = 0; run < kRuns; ++run) {
    saves.push_back(Milliseconds([&] { controls.Save("c"); }));
    resets.push_back(Milliseconds([&] { controls.Reset(); }));
    restores.push_back(Milliseconds([&] { controls.Restore("c"); }));
  }
  // Now a reset has the files to free as well.
  controls.DeleteCheckpoint("c");
  resets.push_back(Milliseconds([&] { controls.Reset(); }));
  fmt::print("| {} | {} | {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} |\n", tables, rows,
             flushed ? "files" : "memstores", Median(resets), std::ranges::max(resets),
             Median(saves), Median(restores));
}

constexpr int kRows = 100'000;

// `work` touches kRows rows of a table that has as many, each with two versions, and a late delete.
void TimeHazards(std::string_view name, const std::function<void(const Table&)>& work) {
  std::vector<double> figures[2];
  for (int run = 0; run < 2 * kRuns; ++run) {
    const Connection db = Connection::OpenInMemory({.manual_maintenance = true});
    std::optional<Controls> controls;
    if (run % 2 == 1) controls.emplace(db);
    db.admin().CreateTable({.name = "t", .families = {{.name = "f", .max_versions = 2}}});
    const Table table = db.table("t");
    Load(table, kRows, 10);
    Load(table, kRows, 20);
    table.Delete(Delete("other", 1000));
    figures[run % 2].push_back(Milliseconds([&] { work(table); }) * 1000 / kRows);
  }
  fmt::print("| {} | {:.2f} | {:.2f} |\n", name, Median(figures[0]), Median(figures[1]));
}

void ScanAll(const Table& table, const Scan& scan) {
  for (Scanner scanner = table.Scan(scan); scanner.Next() != nullptr;) {
  }
}

void Run() {
  fmt::print("| Tables | Rows | In | Reset, ms | Slowest reset | Save | Restore |\n");
  TimeCheckpoints(1, 100, false);
  TimeCheckpoints(100, 10'000, false);
  TimeCheckpoints(1, 10'000, false);
  TimeCheckpoints(1, 100'000, false);
  TimeCheckpoints(1, 100'000, true);

  fmt::print("\n| µs for each row | Off | On |\n");
  TimeHazards("Put", [](const Table& table) { Load(table, kRows); });
  TimeHazards("Get", [](const Table& table) {
    for (int i = 0; i < kRows; ++i) static_cast<void>(table.Get(Get(RowKey(i))));
  });
  TimeHazards("Scan", [](const Table& table) { ScanAll(table, Scan()); });
  TimeHazards("Put, older than a delete in its region",
              [](const Table& table) { Load(table, kRows, 30); });
  TimeHazards("Scan of an older version",
              [](const Table& table) { ScanAll(table, Scan().WithTimestamp(10)); });
}

}  // namespace
}  // namespace hblite

int main() try { hblite::Run(); } catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
