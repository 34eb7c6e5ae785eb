// The C++ side of ClientBench.java, which starts it with a URL. For each line "WORK THREADS MS" it
// prints the rows done, and the nanoseconds of time and of CPU that they took.
#include <fmt/core.h>

#include <atomic>
#include <ctime>
#include <future>
#include <iostream>
#include <map>
#include <random>

#include "hblite/client.h"

namespace hblite {
namespace {

// As in Work.java.
constexpr int kRows = 100'000;
constexpr int kColumns = 10;
constexpr std::size_t kValueBytes = 100;
constexpr int kBatchRows = 100;
constexpr int kScanRows = 10'000;

class Work {
 public:
  Work(const Connection& db, unsigned seed)
      : reads_(db.table("reads")), writes_(db.table("writes")), random_(seed) {}

  int GetOne() { return Check(reads_.Get(Get(AnyKey()))); }

  int PutOne() {
    writes_.Put(AnyPut());
    return 1;
  }

  int GetBatch() {
    std::vector<Action> gets;
    gets.reserve(kBatchRows);
    for (int i = 0; i < kBatchRows; ++i) gets.emplace_back(Get(AnyKey()));
    int rows = 0;
    for (const Outcome& outcome : reads_.Batch(gets)) rows += Check(outcome.row);
    return rows;
  }

  int PutBatch() {
    std::vector<Put> puts;
    puts.reserve(kBatchRows);
    for (int i = 0; i < kBatchRows; ++i) puts.push_back(AnyPut());
    writes_.Put(puts);
    return kBatchRows;
  }

  int ScanRange() {
    const auto start = static_cast<int>(random_() % (kRows - kScanRows));
    int rows = 0;
    for (const Row& row :
         reads_.Scan(Scan().WithStartRow(Key(start)).WithStopRow(Key(start + kScanRows)))) {
      rows += Check(row);
    }
    if (rows != kScanRows) throw std::runtime_error("A scan missed rows");
    return rows;
  }

 private:
  static std::string Key(int number) { return "r" + std::to_string(1'000'000 + number); }
  std::string AnyKey() { return Key(static_cast<int>(random_() % kRows)); }

  Put AnyPut() {
    Put put(AnyKey());
    for (char column = '0'; column < '0' + kColumns; ++column) put.Add("f", {&column, 1}, value_);
    return put;
  }

  static int Check(const Row& row) {
    std::size_t bytes = 0;
    for (const Cell& cell : row) bytes += cell.value.front() == 'v' ? cell.value.size() : 0;
    if (bytes != kColumns * kValueBytes) throw std::runtime_error("A row was read wrongly");
    return 1;
  }

  const Table reads_;
  const Table writes_;
  std::mt19937 random_;
  const std::string value_ = std::string(kValueBytes, 'v');
};

void Serve(const Connection& db) {
  using std::chrono::steady_clock;
  const std::map<std::string, int (Work::*)()> steps = {{"get", &Work::GetOne},
                                                        {"put", &Work::PutOne},
                                                        {"batch-get", &Work::GetBatch},
                                                        {"batch-put", &Work::PutBatch},
                                                        {"scan", &Work::ScanRange}};
  std::atomic<unsigned> seed = 0;
  std::string name;
  for (int threads = 0, ms = 0; std::cin >> name >> threads >> ms;) {
    const std::clock_t cpu = std::clock();
    const auto start = steady_clock::now();
    std::vector<std::future<std::int64_t>> workers(threads);
    for (auto& worker : workers) {
      worker = std::async(std::launch::async, [&, step = steps.at(name)] {
        Work work(db, ++seed);
        std::int64_t rows = 0;
        while (steady_clock::now() - start < std::chrono::milliseconds(ms)) rows += (work.*step)();
        return rows;
      });
    }
    std::int64_t rows = 0;
    for (auto& worker : workers) rows += worker.get();
    fmt::print("{} {} {}\n", rows, std::chrono::nanoseconds(steady_clock::now() - start).count(),
               (std::clock() - cpu) * (1'000'000'000 / CLOCKS_PER_SEC));
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace hblite

int main(int argc, char** argv) try {
  hblite::Serve(hblite::Connect(argc > 1 ? argv[1] : ""));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
