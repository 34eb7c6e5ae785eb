#include "bench/embedded/runner.h"

#include <algorithm>
#include <future>
#include <stdexcept>
#include <utility>

#include "bench/common/process.h"

namespace hblite::bench {
namespace {

double Percentile999(const std::vector<Worker>& workers) {
  std::vector<float> all;
  for (const Worker& worker : workers) {
    all.insert(all.end(), worker.latencies.begin(), worker.latencies.end());
  }
  const auto nth = all.begin() + std::ssize(all) * 999 / 1000;
  std::ranges::nth_element(all, nth);
  return *nth;
}

// An open store, with a session for each thread.
class Runner {
 public:
  Runner(const Scenario& scenario, const std::string& system, const StoreOptions& options)
      : scenario_(scenario), options_(options), store_(Open(system, options)) {
    sessions_.push_back(store_->NewSession());
  }

  std::vector<Sample> MeasureAll(std::span<const std::uint32_t> ranks) {
    ranks_ = ranks;
    std::vector<Sample> samples;
    const Sample load = MeasureLoad();
    bool warm = false;
    bool compacted = false;
    for (const Line& line : scenario_.lines) {
      if (line.compacted && !std::exchange(compacted, true)) {
        store_->Compact();
        warm = false;
      }
      if (!line.is_cold() && !std::exchange(warm, true)) CheckContents();
      samples.push_back(line.work == Load ? load : Measure(line));
    }
    return samples;
  }

  Sample MeasureLoad() { return Measure({"load", Load}); }

  Digest GetFirstRow() {
    Checksum found;
    sessions_.front()->Get(options_.data.Key(0), found);
    return found.digest();
  }

  // Also warms the cache.
  void CheckContents() {
    Checksum expected;
    for (std::uint64_t row = 0; row < scenario_.rows; ++row) {
      expected.Add(options_.data, options_.data.Row(row, scenario_.shape.versions));
    }
    Checksum found(/*ascending=*/true);
    sessions_.front()->Scan({}, found);
    sessions_.front()->Rest();
    if (found.digest() != expected.digest()) throw std::runtime_error("it lost or changed cells");
  }

 private:
  std::vector<Worker> Hire(std::uint64_t threads) {
    std::vector<Worker> workers;
    workers.reserve(threads);
    while (sessions_.size() < threads) sessions_.push_back(store_->NewSession());
    for (std::uint64_t thread = 0; thread < threads; ++thread) {
      workers.push_back({*sessions_[thread], options_.data, scenario_.rows, ranks_,
                         options_.data_fits, thread, threads, ++hired_ << 40});
    }
    return workers;
  }

  // Returns the count of operations.
  static std::uint64_t Drive(const Line& line, std::vector<Worker>& workers) {
    const auto work = [&](Worker* shared) {
      Worker worker = *shared;  // On this thread's stack, so that no cache line is shared.
      if (line.threads > 1) MoveToCore(worker.thread);
      const std::uint64_t done = line.work(worker, line.count / line.threads);
      worker.session.Rest();
      shared->read = worker.read;
      shared->written = std::move(worker.written);
      shared->latencies = std::move(worker.latencies);
      return done;
    };
    std::vector<std::future<std::uint64_t>> others;
    for (Worker& worker : std::span(workers).subspan(1)) {
      others.push_back(std::async(std::launch::async, work, &worker));
    }
    std::uint64_t done = work(&workers.front());
    for (std::future<std::uint64_t>& other : others) done += other.get();
    return done;
  }

  Sample Measure(const Line& line) {
    std::vector<Worker> workers = Hire(line.threads);
    const double cpu_start = CpuSeconds();
    const double start = WallSeconds();
    const auto operations = static_cast<double>(Drive(line, workers));
    if (line.work == Load && !options_.data_fits) store_->Settle();
    Sample sample;
    sample.micros = (WallSeconds() - start) * 1e6 / operations;
    store_->AwaitIdle();
    sample.cpu_micros = (CpuSeconds() - cpu_start) * 1e6 / operations;
    if (line.is_tail()) sample.micros = Percentile999(workers);
    for (Worker& worker : workers) {
      for (const RowKey& row : worker.written) worker.session.Get(row, worker.read);
      worker.session.Rest();
      sample.answers += worker.read.digest();
    }
    return sample;
  }

  const Scenario& scenario_;
  const StoreOptions& options_;
  std::unique_ptr<Store> store_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::span<const std::uint32_t> ranks_;
  std::uint64_t hired_ = 0;
};

std::vector<Sample> Recover(const Scenario& scenario, const std::string& system,
                            const StoreOptions& options) {
  RunApart(system, [&] {
    (new Runner(scenario, system, options))->MeasureLoad();  // Never closed.
    return std::string();
  });
  return Apart(system, [&] {
    const double cpu_start = CpuSeconds();
    const double start = WallSeconds();
    Runner runner(scenario, system, options);
    const Digest answers = runner.GetFirstRow();
    const Sample sample{(WallSeconds() - start) * 1e6, (CpuSeconds() - cpu_start) * 1e6, answers};
    runner.CheckContents();
    return std::vector{sample};
  });
}

}  // namespace

std::vector<Sample> Run(const Scenario& scenario, const std::string& system) {
  const TemporaryFolder folder;
  const Data data(scenario.shape);
  const StoreOptions options{
      .data = data,
      .folder = folder.path(),
      .memory_bytes = scenario.memory_bytes,
      .data_fits = scenario.bound != Bound::kCache && scenario.bound != Bound::kCodec,
      .fsync = scenario.bound == Bound::kFsync};
  if (scenario.bound == Bound::kRecovery) return Recover(scenario, system, options);
  const bool ycsb = std::ranges::any_of(
      scenario.lines, [](const Line& line) { return line.name.starts_with("ycsb"); });
  const auto ranks = ycsb ? ZipfianRanks(scenario.rows) : std::vector<std::uint32_t>();
  // The store is left open, since closing would flush what is about to be deleted.
  return Apart(system, [&] { return (new Runner(scenario, system, options))->MeasureAll(ranks); });
}

}  // namespace hblite::bench
