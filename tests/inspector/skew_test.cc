#include "hblite/skew.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>

#include "hblite/hblite.h"

namespace hblite {
namespace {

constexpr std::int64_t kEpoch = 1'767'225'600'000;

std::uint64_t Mix(std::uint64_t n) {
  n = (n ^ n >> 31) * 0x9E3779B97F4A7C15;
  n = (n ^ n >> 29) * 0xBF58476D1CE4E5B9;
  return n ^ n >> 32;
}

std::string Time(int i) { return std::to_string(kEpoch + i * 13); }
std::string Hashed(int i) { return fmt::format("{:016x}", Mix(i + 1)); }

struct Keys {
  const char* name;
  KeyOrder order;
  std::string (*key)(int i, int rows);
};

constexpr KeyOrder kUp = KeyOrder::kAscending;
constexpr KeyOrder kScattered = KeyOrder::kScattered;

const Keys kKeys[] = {
    {"time", kUp, [](int i, int) { return Time(i); }},
    {"binary counter", kUp, [](int i, int) { return Bytes::FromLong(i); }},
    {"unpadded counter", kUp, [](int i, int) { return fmt::format("row{}", i); }},
    {"time then sensor", kUp, [](int i, int) { return fmt::format("{}-{}", Time(i / 8), i % 8); }},
    {"late arrivals", kUp,
     [](int i, int n) { return Time(i + int(Mix(i) % (n / 50))) + Hashed(i); }},
    {"day then hash", kUp, [](int i, int n) { return Time(i * 30 / n) + Hashed(i); }},
    {"mostly time", kUp, [](int i, int) { return Mix(i) % 20 == 0 ? Hashed(i) : Time(i); }},
    {"newest first", KeyOrder::kDescending,
     [](int i, int) { return Bytes::FromLong(kLatestTimestamp - kEpoch - i); }},
    {"hashed", kScattered, [](int i, int) { return Hashed(i); }},
    {"2 salts", kScattered, [](int i, int) { return fmt::format("{}{}", i % 2, Time(i)); }},
    {"16 salts", kScattered,
     [](int i, int) { return fmt::format("{:x}{}", Mix(i) % 16, Time(i)); }},
    {"reversed", kScattered,
     [](int i, int) {
       const std::string time = Time(i);
       return std::string(time.rbegin(), time.rend());
     }},
    {"sensor then time", kScattered,
     [](int i, int) { return fmt::format("{}-{}", i % 50, Time(i)); }},
    {"sensors in bursts", kScattered,
     [](int i, int) { return fmt::format("{}-{}", Mix(i / 10) % 50, Time(i)); }},
    {"popular users then time", kScattered,
     [](int i, int) { return fmt::format("{}-{}", 1000 / (1 + Mix(i) % 1000), Time(i)); }},
};

class SkewTest : public testing::Test {
 protected:
  void Create(std::vector<std::string> splits = {}) {
    name_ = fmt::format("t{}", ++tables_);
    admin_.CreateTable({.name = name_, .families = {{.name = "f"}}}, std::move(splits));
  }

  void Write(int first, int end, int batch, const std::function<std::string(int)>& key) {
    for (int i = first; i < end;) {
      std::vector<Put> puts;
      while (i < end && std::ssize(puts) < batch)
        puts.emplace_back(key(i++)).Add("f", "q", "value");
      db_.table(name_).Put(puts);
    }
  }

  [[nodiscard]] SkewReport Report() const { return ReportSkew(db_, name_); }

  Connection db_ = Connection::OpenInMemory({.manual_maintenance = true});
  Admin admin_ = db_.admin();
  std::string name_;
  int tables_ = 0;
};

TEST_F(SkewTest, JudgesKeysWhereverTheirCellsLie) {
  for (const Keys& keys : kKeys) {
    for (const auto& [rows, batch] : {std::pair(300, 1), {3'000, 1}, {30'000, 500}}) {
      SCOPED_TRACE(fmt::format("{}, {} rows", keys.name, rows));
      const auto key = [&, rows = rows](int i) { return keys.key(i, rows); };
      const auto expect_verdict = [&](const char* where) {
        const SkewReport report = Report();
        EXPECT_EQ(report.key_order, keys.order) << where << ", spread " << report.spread;
      };
      Create();
      Write(0, rows / 3, batch, key);
      admin_.Flush(name_);
      Write(rows / 3, rows, batch, key);
      expect_verdict("in a file and a memstore");
      admin_.Split(name_, key(rows / 2));
      expect_verdict("in shared files");
      admin_.MajorCompact(name_);
      expect_verdict("compacted");
    }
  }
}

TEST_F(SkewTest, RandomKeysRaiseNoAlarmAtAnySizeOrBatchOrNumberOfRegions) {
  std::mt19937 random(7);
  const char* asked = std::getenv("HBLITE_SKEW_TRIALS");
  const int trials = asked != nullptr ? std::stoi(asked) : 200;
  int judged = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const auto base = static_cast<int>(random() % 1'000'000);
    const int rows = 40 << random() % 7;
    const int batch = random() % 2 == 0 ? 1 : rows / static_cast<int>(1 + random() % 12) + 1;
    std::vector<std::string> splits((1 << random() % 8) - 1);
    for (std::size_t i = 0; i < splits.size(); ++i) {
      splits[i] = fmt::format("{:02x}", (i + 1) * 256 / (splits.size() + 1));
    }
    Create(splits);
    Write(base, base + rows, batch, Hashed);
    const SkewReport report = Report();
    EXPECT_FALSE(report.sequential()) << rows << " by " << batch << " in " << report.regions;
    EXPECT_EQ(report.hot_regions, 0);
    judged += report.key_order == kScattered ? 1 : 0;
    admin_.DisableTable(name_);
    admin_.DeleteTable(name_);
  }
  EXPECT_GT(judged, trials / 3);
}

TEST_F(SkewTest, SaysWhenItCannotTell) {
  Create();
  EXPECT_EQ(Report().key_order, KeyOrder::kUnknown);
  Write(0, 50, 1, Time);
  EXPECT_EQ(Report().key_order, KeyOrder::kUnknown);
  Create();
  Write(0, 5'000, 1, [](int) { return "one row"; });
  EXPECT_EQ(Report().key_order, KeyOrder::kUnknown);
  EXPECT_THROW(ReportSkew(db_, "missing"), Error);
}

TEST_F(SkewTest, FindsHotRegionsByReadsAndByWrites) {
  Create({"4", "8", "c\n"});
  Write(0, 400, 1, Hashed);
  EXPECT_EQ(Report().hot_regions, 0);
  Write(0, 600, 7, [](int i) { return "d" + Hashed(i); });
  for (int i = 0; i < 150; ++i) static_cast<void>(db_.table(name_).Get(Get("5")));
  admin_.Flush(name_);
  admin_.MajorCompact(name_);

  const SkewReport report = Report();
  EXPECT_EQ(report.reads, 150);  // Maintenance and the report itself count for nothing.
  EXPECT_EQ(report.writes, 1000);
  EXPECT_EQ(report.hot_regions, 2);
  ASSERT_EQ(report.busiest.size(), 4);
  EXPECT_EQ(report.busiest[0].info.start_key, "c\n");
  EXPECT_TRUE(report.busiest[0].hot_by_writes && !report.busiest[0].hot_by_reads);
  EXPECT_EQ(report.busiest[1].info.start_key, "4");
  EXPECT_TRUE(report.busiest[1].hot_by_reads && !report.busiest[1].hot_by_writes);
  EXPECT_NE(ToText(report).find("HOT  rows from 'c\\x0A'\n"), std::string::npos) << ToText(report);
}

}  // namespace
}  // namespace hblite
