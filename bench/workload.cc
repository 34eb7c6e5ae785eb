#include "bench/workload.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <vector>

namespace hblite::bench {
namespace {

double MicrosEach(std::uint64_t count, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
  return took.count() / static_cast<double>(count);
}

void AddRow(const Record& record, Checksum& checksum) {
  for (std::size_t column = 0; column < kQualifiers.size(); ++column) {
    checksum.Add(record.row(), kQualifiers[column], record.value(column));
  }
}

}  // namespace

Workload::Workload(std::uint64_t rows, std::uint64_t batch_rows, std::uint64_t gets)
    : rows_(rows), batch_rows_(batch_rows), gets_(gets) {
  for (std::uint64_t step = 0; step < gets_; ++step) AddRow(RowToGet(step), expected_gets_);

  std::vector<Record> records;
  records.reserve(rows_);
  for (std::uint64_t index = 0; index < rows_; ++index) records.emplace_back(index);
  std::ranges::sort(records, {}, &Record::row);
  for (const Record& record : records) AddRow(record, expected_scan_);
}

void Workload::Load(Store& store) const {
  std::vector<Record> batch;
  for (std::uint64_t index = 0; index < rows_;) {
    batch.clear();
    while (index < rows_ && batch.size() < batch_rows_) batch.emplace_back(index++);
    store.Write(batch);
  }
}

Timings Workload::Run(Store& store) const {
  const double load = MicrosEach(rows_, [&] { Load(store); });
  const double settle = MicrosEach(rows_, [&] { store.Settle(); });

  Checksum warm_up;
  store.Scan(/*fill_cache=*/true, warm_up);

  Checksum got;
  const double get = MicrosEach(gets_, [&] {
    for (std::uint64_t step = 0; step < gets_; ++step) store.Get(RowToGet(step).row(), got);
  });
  if (got != expected_gets_) throw std::runtime_error("the gets returned wrong cells");

  Checksum scanned;
  const double scan = MicrosEach(rows_, [&] { store.Scan(/*fill_cache=*/false, scanned); });
  if (warm_up != expected_scan_ || scanned != expected_scan_) {
    throw std::runtime_error("a scan returned wrong cells");
  }
  return {load, load + settle, get, scan};
}

}  // namespace hblite::bench
