// tests/engine/race.h: a busy store, rows that show tearing, and threads that race on them.
#pragma once

#include <gmock/gmock.h>

#include <thread>

#include "tests/engine/printing.h"

namespace hblite::test {

inline constexpr int kThreads = 4;

// Small enough that flushes, compactions and log rolls run all the time.
inline Options BusyOptions(std::shared_ptr<FileSystem> file_system = nullptr) {
  return {.configuration = {{"hbase.regionserver.hlog.blocksize", "100000"},
                            {"hbase.regionserver.maxlogs", "4"},
                            {"hbase.hregion.memstore.flush.size", "50000"},
                            {"hbase.increasing.policy.initial.size", "1000000000"},
                            {"hbase.table.sanity.checks", "false"}},
          .file_system = std::move(file_system)};
}

inline TableDescriptor Schema() {
  return {.name = "t", .families = {{.name = "f"}, {.name = "g"}}};
}

inline Put Pair(std::string_view row, std::int64_t number) {
  const std::string value = Bytes::FromLong(number);
  return Put(row).Add("f", "q", value).Add("g", "q", value).Add("g", "pad", std::string(200, 'x'));
}

// 0 for an empty row.
inline std::int64_t NumberOf(const Row& row) {
  EXPECT_EQ(row.Value("f", "q"), row.Value("g", "q")) << "torn:\n" << Print(row.cells());
  return Bytes::ToLong(row.Value("f", "q").value_or(Bytes::FromLong(0)));
}

// Runs `work` on kThreads threads, and each of `meanwhile` on another, over and over until then.
inline void Race(const std::function<void(int thread)>& work,
                 const std::vector<std::function<void()>>& meanwhile = {}) {
  std::vector<std::jthread> loops;
  loops.reserve(meanwhile.size());
  for (const auto& step : meanwhile) {
    loops.emplace_back([&step](const std::stop_token& stop) {
      while (!stop.stop_requested() && !testing::Test::HasFailure()) {
        EXPECT_EQ(ErrorOf(step), "no error");
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    });
  }
  std::vector<std::jthread> workers(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    workers[i] = std::jthread([&work, i] { EXPECT_EQ(ErrorOf([&] { work(i); }), "no error"); });
  }
}

}  // namespace hblite::test
