#include "bench/embedded/work.h"

#include <algorithm>
#include <cmath>

#include "bench/common/process.h"

namespace hblite::bench {
namespace {

constexpr std::size_t kRanks = 1'000'003;
constexpr std::uint64_t kWrittenSample = 64;  // One write in so many is read back.

std::uint64_t Draw(Worker& worker, std::uint64_t bound) {
  return (Scramble(++worker.draws) >> 32) * bound >> 32;
}

std::uint64_t AnyRow(Worker& worker) { return Draw(worker, worker.rows); }

std::uint32_t AnyColumn(Worker& worker) {
  return static_cast<std::uint32_t>(Draw(worker, worker.data.shape().columns));
}

// Where there are writes each thread keeps to its own rows, so that the answers can be compared.
std::uint64_t Own(const Worker& worker, std::uint64_t row) {
  return worker.threads == 1 ? row : row - row % worker.threads + worker.thread;
}

std::uint64_t NextRank(Worker& worker) { return worker.ranks[++worker.draws % kRanks]; }

std::uint64_t PopularRow(Worker& worker) {
  return Own(worker, (Scramble(NextRank(worker)) >> 32) * worker.rows >> 32);
}

void Put(Worker& worker, const Record& record) {
  worker.session.Put({&record, 1});
  if (Draw(worker, kWrittenSample) == 0) worker.written.push_back(record.key);
}

void PutNewRow(Worker& worker) { Put(worker, worker.data.Row(++worker.draws)); }

void Update(Worker& worker, std::uint64_t row) {
  const std::uint32_t column = AnyColumn(worker);
  Put(worker, worker.data.Cell(row, column, worker.draws));
}

void Get(Worker& worker, std::uint64_t row) {
  worker.session.Get(worker.data.Key(row), worker.read);
}

void ScanFrom(Worker& worker, std::uint64_t row, int rows) {
  worker.session.Scan({.start = worker.data.Key(row), .rows = rows}, worker.read);
}

std::uint64_t Repeat(std::uint64_t count, const auto& operation) {
  for (std::uint64_t done = 0; done < count; ++done) operation();
  return count;
}

void PutRange(Worker& worker, std::uint64_t row, std::uint64_t end, std::uint64_t version) {
  const std::size_t size = std::clamp(10'000 / worker.data.shape().columns, 1U, 1000U);
  for (std::vector<Record> batch; row < end; batch.clear()) {
    while (row < end && batch.size() < size) batch.push_back(worker.data.Row(row++, version));
    worker.session.Put(batch);
    worker.written.push_back(batch.back().key);
  }
}

std::uint64_t ScanAll(Worker& worker, std::uint64_t count, ScanOptions options) {
  options.fill_cache = worker.data_fits;
  const std::uint64_t scans = std::max<std::uint64_t>(1, count / worker.rows);
  return worker.rows * Repeat(scans, [&] { worker.session.Scan(options, worker.read); });
}

std::uint64_t ReadOrUpdate(Worker& worker, std::uint64_t count, std::uint64_t percent_updates) {
  return Repeat(count, [&] {
    const std::uint64_t row = PopularRow(worker);
    Draw(worker, 100) < percent_updates ? Update(worker, row) : Get(worker, row);
  });
}

void Timed(Worker& worker, bool timed, const auto& operation) {
  if (!timed) return operation();
  const double start = WallSeconds();
  operation();
  worker.latencies.push_back(static_cast<float>((WallSeconds() - start) * 1e6));
}

std::uint64_t PutAndGet(Worker& worker, std::uint64_t count, bool time_puts) {
  worker.latencies.reserve(count);
  return Repeat(count, [&] {
    Timed(worker, time_puts, [&] { PutNewRow(worker); });
    Timed(worker, !time_puts, [&] { Get(worker, AnyRow(worker)); });
  });
}

}  // namespace

std::vector<std::uint32_t> ZipfianRanks(std::uint64_t rows) {
  std::vector<double> cumulative(rows);
  double total = 0;
  for (std::uint64_t rank = 0; rank < rows; ++rank) {
    cumulative[rank] = total += std::pow(static_cast<double>(rank + 1), -0.99);
  }
  std::vector<std::uint32_t> ranks(kRanks);
  for (std::size_t i = 0; i < kRanks; ++i) {
    const double share = std::ldexp(static_cast<double>(Scramble(i) >> 11), -53);
    ranks[i] = static_cast<std::uint32_t>(std::ranges::lower_bound(cumulative, share * total) -
                                          cumulative.begin());
  }
  return ranks;
}

std::uint64_t Load(Worker& worker, std::uint64_t /*count*/) {
  const std::uint64_t versions = worker.data.shape().versions;
  for (std::uint64_t version = 1; version <= versions; ++version) {
    PutRange(worker, 0, worker.rows, version);
  }
  return worker.rows * versions;
}

std::uint64_t LoadMore(Worker& worker, std::uint64_t count) {
  PutRange(worker, worker.draws, worker.draws + count, 1);
  return count;
}

std::uint64_t PutRow(Worker& worker, std::uint64_t count) {
  return Repeat(count, [&] { PutNewRow(worker); });
}

std::uint64_t UpdateCell(Worker& worker, std::uint64_t count) {
  return Repeat(count, [&] { Update(worker, Own(worker, AnyRow(worker))); });
}

std::uint64_t Increment(Worker& worker, std::uint64_t count) {
  return Repeat(count, [&] {
    const RowKey row = worker.data.MissingKey(Own(worker, Draw(worker, 10'000)));
    const std::int64_t total = worker.session.Increment(row);
    worker.read.Add(row, "", {reinterpret_cast<const char*>(&total), sizeof total});
  });
}

std::uint64_t GetRow(Worker& worker, std::uint64_t count) {
  return Repeat(count, [&] { Get(worker, AnyRow(worker)); });
}

std::uint64_t GetAllVersions(Worker& worker, std::uint64_t count) {
  return Repeat(
      count, [&] { worker.session.GetAllVersions(worker.data.Key(AnyRow(worker)), worker.read); });
}

std::uint64_t GetColumn(Worker& worker, std::uint64_t count) {
  return Repeat(count, [&] {
    const RowKey row = worker.data.Key(AnyRow(worker));
    worker.session.GetColumn(row, AnyColumn(worker), worker.read);
  });
}

std::uint64_t GetMissing(Worker& worker, std::uint64_t count) {
  return Repeat(count,
                [&] { worker.session.Get(worker.data.MissingKey(AnyRow(worker)), worker.read); });
}

std::uint64_t MultiGet(Worker& worker, std::uint64_t count) {
  constexpr std::uint64_t kRows = 100;
  std::vector<RowKey> rows;
  return kRows * Repeat(1 + count / kRows, [&] {
           rows.clear();
           while (rows.size() < kRows) rows.push_back(worker.data.Key(AnyRow(worker)));
           worker.session.MultiGet(rows, worker.read);
         });
}

std::uint64_t ShortScan(Worker& worker, std::uint64_t count) {
  return Repeat(count, [&] { ScanFrom(worker, AnyRow(worker), 20); });
}

std::uint64_t FullScan(Worker& worker, std::uint64_t count) { return ScanAll(worker, count, {}); }

std::uint64_t FirstScan(Worker& worker, std::uint64_t /*count*/) { return ScanAll(worker, 0, {}); }

std::uint64_t ReversedScan(Worker& worker, std::uint64_t count) {
  return ScanAll(worker, count, {.reversed = true});
}

std::uint64_t FilteredScan(Worker& worker, std::uint64_t count) {
  return ScanAll(worker, count, {.filtered = true});
}

std::uint64_t YcsbA(Worker& worker, std::uint64_t count) { return ReadOrUpdate(worker, count, 50); }
std::uint64_t YcsbB(Worker& worker, std::uint64_t count) { return ReadOrUpdate(worker, count, 5); }
std::uint64_t YcsbC(Worker& worker, std::uint64_t count) { return ReadOrUpdate(worker, count, 0); }

// Inserts 5%, and reads the rest with the newest rows the most popular.
std::uint64_t YcsbD(Worker& worker, std::uint64_t count) {
  const std::uint64_t first_new = worker.draws;
  std::uint64_t inserted = 0;
  return Repeat(count, [&] {
    if (Draw(worker, 100) < 5) return Put(worker, worker.data.Row(first_new + inserted++));
    const std::uint64_t age = NextRank(worker);
    Get(worker, (age < inserted ? first_new : worker.rows) + inserted - 1 - age);
  });
}

// Inserts 5%, and scans from 1 to 100 rows for the rest.
std::uint64_t YcsbE(Worker& worker, std::uint64_t count) {
  return Repeat(count, [&] {
    if (Draw(worker, 100) < 5) return PutNewRow(worker);
    const std::uint64_t row = PopularRow(worker);
    ScanFrom(worker, row, 1 + static_cast<int>(Draw(worker, 100)));
  });
}

// Reads, and half of the time then updates what it read.
std::uint64_t YcsbF(Worker& worker, std::uint64_t count) {
  return Repeat(count, [&] {
    const std::uint64_t row = PopularRow(worker);
    Get(worker, row);
    if (Draw(worker, 2) == 0) Update(worker, row);
  });
}

std::uint64_t TimeGets(Worker& worker, std::uint64_t count) {
  return PutAndGet(worker, count, false);
}
std::uint64_t TimePuts(Worker& worker, std::uint64_t count) {
  return PutAndGet(worker, count, true);
}

}  // namespace hblite::bench
