// Times verify, salvage, dump and explain on stores of two sizes, each in a process of its own so
// that its peak memory shows. docs/performance-tools.md has the figures.
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>

#include "hblite/dump.h"
#include "hblite/explain.h"
#include "hblite/verify.h"

namespace hblite {
namespace {

namespace fs = std::filesystem;

void Measure(std::string_view name, const std::function<void()>& work) {
  std::fflush(stdout);
  const auto start = std::chrono::steady_clock::now();
  if (fork() == 0) {
    work();
    _exit(0);
  }
  int status = -1;
  rusage used{};
  wait4(-1, &status, 0, &used);
  if (status != 0) throw std::runtime_error(fmt::format("{} failed", name));
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  fmt::print("  {:<28} {:7.3f} s {:7.3f} s of CPU {:5} MiB\n", name, wall.count(),
             seconds(used.ru_utime) + seconds(used.ru_stime), used.ru_maxrss >> 10);
}

void Require(bool holds) {
  if (!holds) _exit(1);
}

// Rows of four cells of 100 bytes, half of which compress.
void Fill(const Connection& db, int rows, Compression codec, Durability durability) {
  db.admin().CreateTable({.name = "t",
                          .families = {{.name = "f", .compression = codec}},
                          .attributes = {{"SPLIT_ENABLED", "false"}}});
  std::mt19937_64 random(1);
  std::string value(100, '.');
  for (int row = 0; row < rows; ++row) {
    Put put(fmt::format("row{:09}", row));
    for (const char* qualifier : {"a", "b", "c", "d"}) {
      for (int i = 0; i < 48; i += 16) fmt::format_to(&value[i], "{:016x}", random());
      put.Add("f", qualifier, value);
    }
    db.table("t").Put(put.WithDurability(durability));
  }
}

void RunOnLog(const fs::path& root, int rows) {
  const std::string store = root / "store";
  fmt::print("{} rows, in the log only\n", rows);
  Measure("load", [&] {
    const Connection db = Connection::Open(store, {.manual_maintenance = true});
    Fill(db, rows, Compression::kNone, Durability::kSyncWal);
    _exit(0);
  });
  Measure("verify", [&] { Require(std::cmp_equal(Verify(store).writes, rows)); });
  Measure("salvage, sound", [&] { Require(Salvage(store, root / "copy").losses.empty()); });
  fs::remove_all(root);
}

void RunOnFile(const fs::path& root, int rows, Compression codec) {
  const std::string store = root / "store";
  const std::string copy = root / "copy";
  fmt::print("{} rows, {}\n", rows, codec == Compression::kNone ? "NONE" : "LZ4");
  Measure("load", [&] {
    const Connection db = Connection::Open(store);
    Fill(db, rows, codec, Durability::kSkipWal);
    db.admin().Flush("t");
    db.admin().MajorCompact("t");
  });
  fs::path file;
  for (const fs::path& path : fs::directory_iterator(store)) {
    if (path.extension() == ".sst") file = path;
  }
  fmt::print("  its file has {} MB\n", fs::file_size(file) / 1'000'000);
  const Options small{.memory_budget_bytes = 8 << 20};
  Measure("scan", [&] {
    const Connection db = Connection::Open(store, small);
    Require(std::ranges::distance(db.table("t").Scan()) == rows);
  });
  Measure("explain scan", [&] {
    Require(
        std::cmp_equal(Explain(Connection::Open(store, small), "t", Scan()).rows_returned, rows));
  });
  Measure("dump", [&] {
    std::ofstream nowhere("/dev/null");
    Require(!Dump(file, nowhere));
  });
  Measure("verify", [&] { Require(Verify(store).damage.empty()); });
  Measure("a plain copy, not synced", [&] { fs::copy(store, copy); });
  fs::remove_all(copy);
  Measure("salvage, sound", [&] { Require(Salvage(store, copy).losses.empty()); });
  fs::remove_all(copy);
  fs::resize_file(file, fs::file_size(file) - 1);
  Measure("salvage, footer lost", [&] { Require(Salvage(store, copy).losses.empty()); });
  fs::remove_all(root);
}

}  // namespace
}  // namespace hblite

int main(int argc, char** argv) try {
  const int rows = argc > 1 ? std::stoi(argv[1]) : 100'000;
  const auto root = std::filesystem::temp_directory_path() / fmt::format("hblite-{}", getpid());
  for (const auto codec : {hblite::Compression::kNone, hblite::Compression::kLz4}) {
    for (const int size : {rows, rows * 10}) hblite::RunOnFile(root, size, codec);
  }
  for (const int size : {rows / 10, rows}) hblite::RunOnLog(root, size);
} catch (const std::exception& error) {
  std::fputs(fmt::format("{}\n", error.what()).c_str(), stderr);
  return 1;
}
