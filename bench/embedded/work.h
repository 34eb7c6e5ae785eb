// bench/embedded/work.h: the kinds of work. Each is the same sequence of calls on every system.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bench/stores/store.h"

namespace hblite::bench {

// One thread's share of one line.
struct Worker {
  Session& session;
  const Data& data;
  std::uint64_t rows;                    // That were loaded. A multiple of `threads`.
  std::span<const std::uint32_t> ranks;  // From ZipfianRanks.
  bool data_fits;
  std::uint64_t thread;
  std::uint64_t threads;
  std::uint64_t draws;  // Its random numbers, versions and new rows count up from here.

  Checksum read{};
  std::vector<RowKey> written{};   // A sample, to read back afterwards.
  std::vector<float> latencies{};  // In µs, from work that measures them.
};

// Does `count` operations, or for a full scan about as many rows. Returns how many it did.
using Work = std::uint64_t (*)(Worker& worker, std::uint64_t count);

// Draws from [0, rows) as YCSB does, with 0 the most popular.
std::vector<std::uint32_t> ZipfianRanks(std::uint64_t rows);

// Every version of every row, in batches of 10,000 cells or 1,000 rows. Ignores `count`.
std::uint64_t Load(Worker& worker, std::uint64_t count);
std::uint64_t LoadMore(Worker& worker, std::uint64_t count);
std::uint64_t PutRow(Worker& worker, std::uint64_t count);
std::uint64_t UpdateCell(Worker& worker, std::uint64_t count);

// Its 10,000 counters are in rows of their own, so no scan may follow.
std::uint64_t Increment(Worker& worker, std::uint64_t count);

std::uint64_t GetRow(Worker& worker, std::uint64_t count);
std::uint64_t GetAllVersions(Worker& worker, std::uint64_t count);
std::uint64_t GetColumn(Worker& worker, std::uint64_t count);
std::uint64_t GetMissing(Worker& worker, std::uint64_t count);
std::uint64_t MultiGet(Worker& worker, std::uint64_t count);

std::uint64_t ShortScan(Worker& worker, std::uint64_t count);
std::uint64_t FullScan(Worker& worker, std::uint64_t count);
std::uint64_t ReversedScan(Worker& worker, std::uint64_t count);
std::uint64_t FilteredScan(Worker& worker, std::uint64_t count);

// One full scan straight after the load, which pays for any work that the load put off.
std::uint64_t FirstScan(Worker& worker, std::uint64_t count);

std::uint64_t YcsbA(Worker& worker, std::uint64_t count);
std::uint64_t YcsbB(Worker& worker, std::uint64_t count);
std::uint64_t YcsbC(Worker& worker, std::uint64_t count);
std::uint64_t YcsbD(Worker& worker, std::uint64_t count);
std::uint64_t YcsbE(Worker& worker, std::uint64_t count);
std::uint64_t YcsbF(Worker& worker, std::uint64_t count);

// Both put a new row and get an old one in turn, without a pause, and time one of the two.
std::uint64_t TimeGets(Worker& worker, std::uint64_t count);
std::uint64_t TimePuts(Worker& worker, std::uint64_t count);

}  // namespace hblite::bench
