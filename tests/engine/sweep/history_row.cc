// Threads race on two rows, and each row's history must be linearizable: there is one order of its
// calls that gives every result, and keeps a call that had returned before any that began later.
#include <fmt/core.h>

#include <algorithm>
#include <latch>
#include <set>
#include <thread>

#include "tests/engine/printing.h"
#include "tests/engine/simulated_disk.h"
#include "tests/engine/sweep/rows.h"

namespace hblite::test {
namespace {

constexpr int kThreads = 4;
constexpr int kCallsPerThread = 15;  // So that a bit for each call fits in 64.
constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

// A row is one number, or 0 if it is empty. A call that failed never ends: it may take effect at
// any later time, or not at all.
struct Operation {
  enum Kind { kGet, kPut, kDelete, kIncrement, kSwap };

  // Whether it may come next, and if so changes `row` as it would.
  bool Apply(std::int64_t& row) const {
    std::int64_t gives = 0;
    if (kind == kSwap) gives = row == expected ? 1 : 0;
    if (kind == kPut || kind == kDelete || gives == 1) row = value;
    if (kind == kIncrement) ++row;
    if (kind == kIncrement || kind == kGet) gives = row;
    return end == kNever || gives == result;
  }

  Kind kind;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t result = 0;
  std::int64_t value = 0;
  std::int64_t expected = 0;
};
using History = std::vector<Operation>;

// Searches the orders depth first, and never twice from the same calls and value.
bool IsLinearizable(const History& history) {
  using Point = std::pair<std::uint64_t, std::int64_t>;
  std::set<Point> seen;
  for (std::vector<Point> open = {{0, 0}}; !open.empty();) {
    const auto [done, row] = open.back();
    open.pop_back();
    std::int64_t first_end = kNever;
    for (std::size_t i = 0; i < history.size(); ++i) {
      if ((done >> i & 1) == 0) first_end = std::min(first_end, history[i].end);
    }
    if (first_end == kNever) return true;
    for (std::size_t i = 0; i < history.size(); ++i) {
      Point next(done | std::uint64_t{1} << i, row);
      if (next.first == done || history[i].start > first_end) continue;
      if (history[i].Apply(next.second) && seen.insert(next).second) open.push_back(next);
    }
  }
  return false;
}

void CheckTheChecker() {
  using enum Operation::Kind;
  const Operation put{.kind = kPut, .start = 1, .end = 4, .value = 7};
  const Operation slow_put{.kind = kPut, .start = 1, .end = kNever, .value = 7};
  Require(IsLinearizable({put, {kGet, 2, 3, 0}, {kGet, 2, 3, 7}}) &&
              IsLinearizable({slow_put, {kGet, 2, 3, 0}, {kGet, 4, 5, 7}}),
          "The checker rejects a good history");
  const std::map<std::string, History> bad = {
      {"a stale read", {put, {kGet, 5, 6, 0}}},
      {"a read that goes back", {slow_put, {kGet, 2, 3, 7}, {kGet, 4, 5, 0}}},
      {"a read from the future", {{kGet, -1, 0, 7}, put}},
      {"a lost increment", {{kIncrement, 1, 3, 1}, {kIncrement, 2, 4, 1}}},
      {"two winners of a swap", {put, {kSwap, 5, 7, 1, 8, 7}, {kSwap, 6, 8, 1, 9, 7}}}};
  for (const auto& [fault, history] : bad) {
    Require(!IsLinearizable(history), "The checker accepts " + fault);
  }
}

// -1 for a torn row, which no order explains.
std::int64_t NumberOf(const Row& row) {
  if (row.Value("f", "q") != row.Value("g", "q")) return -1;
  return row.empty() ? 0 : Bytes::ToLong(*row.Value("f", "q"));
}

std::int64_t Perform(const Table& table, const std::string& row, const Operation& call,
                     Random& random) {
  const auto level = static_cast<Durability>(random.Below(5));
  const std::string value = Bytes::FromLong(call.value);
  const Put put = Put(row).Add("f", "q", value).Add("g", "q", value).WithDurability(level);
  switch (call.kind) {
    case Operation::kGet:
      if (random.OneIn(2)) return NumberOf(table.Get(Get(row)));
      for (const Row& found : table.Scan(Scan().WithPrefix(row))) return NumberOf(found);
      return 0;
    case Operation::kPut:
      table.Put(put);
      return 0;
    case Operation::kDelete:
      table.Delete(Delete(row).WithDurability(level));
      return 0;
    case Operation::kIncrement:
      return NumberOf(
          table.Increment(Increment(row).Add("f", "q", 1).Add("g", "q", 1).WithDurability(level)));
    case Operation::kSwap:
      break;
  }
  const Condition unchanged = Condition::IfEquals(row, "g", "q", Bytes::FromLong(call.expected));
  return table.CheckAndMutate({unchanged, {put}}).processed ? 1 : 0;
}

// By the clock, as a shared counter would order the threads and hide their races from TSan.
std::int64_t Now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

std::array<History, 2> RunThread(const Table& table, int thread, std::uint64_t seed) {
  using enum Operation::Kind;
  Random random(seed * kThreads + thread);
  std::array<History, 2> histories;
  std::array<std::int64_t, 2> last_seen = {1, 1};
  for (int i = 1; i <= kCallsPerThread; ++i) {
    const std::size_t row = random.OneIn(4) ? 1 : 0;
    Operation call{random.Pick({kGet, kGet, kGet, kPut, kDelete, kIncrement, kIncrement, kSwap})};
    call.value = call.kind == kDelete ? 0 : (i * kThreads + thread) * 1000;
    call.expected = last_seen.at(row);
    call.start = Now();
    try {
      call.result = Perform(table, std::to_string(row), call, random);
      call.end = Now();
    } catch (const Error& error) {
      const bool excused = error.code() == ErrorCode::kNoSpace && call.kind != kGet;
      if (!excused) throw;
      call.end = kNever;
    }
    if (call.kind != kSwap && call.result > 0) last_seen.at(row) = call.result;
    histories.at(row).push_back(call);
  }
  return histories;
}

void Maintain(const Admin& admin, Random& random) {
  const std::vector<RegionInfo> regions = admin.GetRegions("t");
  if (random.OneIn(2)) return admin.Flush("t", {.families = {random.Pick({"f", "g"})}});
  if (random.OneIn(2)) return admin.MajorCompact("t");
  if (regions.size() == 1) return admin.Split("t", "1");
  admin.MergeRegions("t", {regions[0].id, regions[1].id});
}

}  // namespace

// In every other round the disk is full for one call.
void CheckHistory(std::uint64_t seed, Tally& tally) {
  CheckTheChecker();
  Random random(seed);
  std::atomic<int> until_full = seed % 2 == 0 ? -1 : random.Between(1, 40);
  const auto disk = std::make_shared<SimulatedDisk>();
  const Connection db =
      Connection::Open("/store", {.configuration = {{"hbase.regionserver.hlog.blocksize", "2000"}},
                                  .warn = [](std::string_view) {},
                                  .file_system = disk});
  db.admin().CreateTable({.name = "t", .families = {{.name = "f"}, {.name = "g"}}});
  disk->SetHook([&](SimulatedDisk::Call call, const std::string& /*path*/) {
    if (!SimulatedDisk::Mutates(call)) return true;
    std::this_thread::yield();
    const bool full = until_full.fetch_sub(1, std::memory_order_relaxed) == 1;
    return full ? throw Error(ErrorCode::kNoSpace, "Injected fault") : true;
  });
  std::array<std::array<History, 2>, kThreads> recorded;
  std::latch start(kThreads + 1);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads.emplace_back([&, i] {
      start.arrive_and_wait();
      recorded.at(i) = RunThread(db.table("t"), i, seed);
    });
  }
  start.arrive_and_wait();
  for (int i = 0; i < 4; ++i) {
    const std::string error = ErrorOf([&] { Maintain(db.admin(), random); });
    Require(error == "no error" || error.starts_with("NoSpace"), error);
  }
  threads.clear();
  disk->SetHook(nullptr);

  for (std::size_t row = 0; row < 2; ++row, ++tally.count) {
    History history;
    std::string text;
    for (const auto& own : recorded)
      history.insert(history.end(), own[row].begin(), own[row].end());
    for (const Operation& call : history) {
      text += fmt::format("\nkind {} from {} to {}: value {}, expected {}, gave {}",
                          static_cast<int>(call.kind), call.start, call.end, call.value,
                          call.expected, call.result);
      const auto overlaps = [&](const Operation& other) {
        return other.start < call.start && call.start < other.end && other.end != kNever;
      };
      ++tally.details["calls"];
      tally.details["begun during another"] += std::ranges::any_of(history, overlaps) ? 1 : 0;
      tally.details["that found the disk full"] += call.end == kNever ? 1 : 0;
    }
    Require(IsLinearizable(history), "No order explains this history:" + text);
  }
}

}  // namespace hblite::test
