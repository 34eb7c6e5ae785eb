#include <fmt/core.h>
#include <gflags/gflags.h>

#include <future>
#include <stdexcept>

#include "bench/common/process.h"
#include "bench/common/text.h"
#include "bench/scale/parts.h"
#include "bench/stores/store.h"
#include "model/attribute.h"

DEFINE_string(megabytes, "1000,10000", "volume: the sizes to load; the last is held to the first");
DEFINE_string(shapes, "rows,cells", "volume: `rows` of 10 cells of 100 B, or single `cells`");
DEFINE_string(systems, "hblite,rocksdb", "volume: these, or rocksdb-levelled");

namespace hblite::bench {
namespace {

constexpr std::uint64_t kBatchCells = 1000;
constexpr std::uint64_t kGets = 100'000;

struct Volume {
  double load_micros = 0;  // The three times are for one row.
  double load_cpu_micros = 0;
  double scan_micros = 0;
  double get_micros = 0;
  double resident_mib = 0;
  double written = 0;  // The three amplifications are over the bytes of keys and values.
  double space = 0;
  double peak_space = 0;
};

Shape ShapeNamed(const std::string& name) {
  if (name == "rows") return {};
  if (name == "cells") return {.columns = 1, .value_bytes = 82};
  throw std::runtime_error("no shape is called " + name);
}

// Returns the most bytes that the folder was seen to hold.
std::uint64_t LoadAndSettle(Store& store, const StoreOptions& options, std::uint64_t rows) {
  std::future<void> load = std::async(std::launch::async, [&] {
    const std::unique_ptr<Session> session = store.NewSession();
    std::vector<Record> batch;
    for (std::uint64_t row = 0; row < rows; batch.clear()) {
      while (row < rows && batch.size() * options.data.shape().columns < kBatchCells) {
        batch.push_back(options.data.Row(row++));
      }
      session->Put(batch);
    }
    store.Settle();
  });
  std::uint64_t peak = 0;
  for (bool done = false; !done;) {
    done = load.wait_for(std::chrono::milliseconds(200)) == std::future_status::ready;
    peak = std::max(peak, FolderBytes(options.folder));
  }
  load.get();
  return peak;
}

double TimeScan(Session& session, const Data& data, std::uint64_t rows) {
  Checksum expected;
  for (std::uint64_t row = 0; row < rows; ++row) expected.Add(data, data.Row(row));
  Checksum found(/*ascending=*/true);
  const double start = WallSeconds();
  session.Scan({.fill_cache = false}, found);
  if (found.digest() != expected.digest()) throw std::runtime_error("the scan read wrong cells");
  return (WallSeconds() - start) * 1e6 / static_cast<double>(rows);
}

double TimeGets(Session& session, const Data& data, std::uint64_t rows) {
  Checksum expected;
  Checksum found;
  const double start = WallSeconds();
  for (std::uint64_t step = 0; step < kGets; ++step) {
    const Record record = data.Row(Scramble(~step) % rows);
    expected.Add(data, record);
    session.Get(record.key, found);
  }
  if (found.digest() != expected.digest()) throw std::runtime_error("the gets read wrong cells");
  return (WallSeconds() - start) * 1e6 / kGets;
}

Volume Measure(const std::string& system, const StoreOptions& options, std::uint64_t rows) {
  const std::unique_ptr<Store> store = Open(system, options);
  const auto bytes = static_cast<double>(rows * options.data.row_bytes());
  const double start = WallSeconds();
  Volume volume;
  volume.peak_space = static_cast<double>(LoadAndSettle(*store, options, rows)) / bytes;
  volume.load_micros = (WallSeconds() - start) * 1e6 / static_cast<double>(rows);
  volume.load_cpu_micros = CpuSeconds() * 1e6 / static_cast<double>(rows);
  volume.written = static_cast<double>(BytesWritten()) / bytes;
  volume.space = static_cast<double>(FolderBytes(options.folder)) / bytes;
  const std::unique_ptr<Session> session = store->NewSession();
  volume.scan_micros = TimeScan(*session, options.data, rows);
  volume.get_micros = TimeGets(*session, options.data, rows);
  volume.resident_mib = PeakResidentMib();
  return volume;
}

// Prints a row for each size.
std::vector<Volume> MeasureSizes(const std::string& shape, const std::string& system,
                                 std::size_t memory_bytes) {
  const Data data(ShapeNamed(shape));
  std::vector<Volume> volumes;
  for (const std::string& text : SplitAtCommas(FLAGS_megabytes)) {
    const auto megabytes =
        static_cast<std::uint64_t>(ParseInteger("--megabytes", text, 1, 1 << 24));
    const TemporaryFolder folder;
    const StoreOptions options{data, folder.path(), memory_bytes, false, /*indexes_inside=*/true};
    const std::uint64_t rows = megabytes * 1'000'000 / data.row_bytes();
    const Volume& volume = volumes.emplace_back(
        Apart(system, [&] { return std::vector{Measure(system, options, rows)}; }).front());
    PrintRow({shape, system, fmt::format("{:g}", static_cast<double>(megabytes) / 1000),
              Figure(volume.load_micros), Figure(volume.load_cpu_micros),
              Figure(volume.scan_micros), Figure(volume.get_micros), Figure(volume.resident_mib),
              Figure(volume.written), Figure(volume.space), Figure(volume.peak_space)});
  }
  return volumes;
}

}  // namespace

void RunVolume(std::size_t memory_bytes) {
  PrintHeader({"Shape", "System", "GB", "Load, µs a row", "its CPU", "Scan, µs a row", "Get, µs",
               "Peak resident, MiB", "Write amplification", "Space amplification", "at its peak"},
              2);
  const std::size_t limit_mib = 2 * memory_bytes >> 20;
  std::string verdicts;
  for (const std::string& shape : SplitAtCommas(FLAGS_shapes)) {
    for (const std::string& system : SplitAtCommas(FLAGS_systems)) {
      const std::vector<Volume> volumes = MeasureSizes(shape, system, memory_bytes);
      if (system != "hblite" || volumes.size() < 2) continue;
      const double growth = volumes.back().load_micros / volumes.front().load_micros;
      verdicts += fmt::format(
          "- `{}`: a row costs {:.2f} times as much to load at the larger size (at most 2: {}). "
          "Resident memory under {} MiB: {}.\n",
          shape, growth, Verdict(growth <= 2), limit_mib,
          Verdict(volumes.back().resident_mib < static_cast<double>(limit_mib)));
    }
  }
  fmt::print("\n{}", verdicts);
}

}  // namespace hblite::bench
