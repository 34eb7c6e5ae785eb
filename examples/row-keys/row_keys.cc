// Stores the same sensor readings under five row keys, and shows what each does to writes and
// reads.
#include <hblite/hblite.h>
#include <hblite/skew.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr int kSensors = 40;
constexpr int kBuckets = 8;
constexpr int kReadings = 20'000;
constexpr int kRecent = 1'000;

// Numbers in a key have a fixed width, so that the order of bytes is the order of numbers.
std::string TimeOf(int reading) { return std::to_string(1'767'225'600'000 + reading * 7); }
std::string SensorOf(int reading) { return "s" + std::to_string(10 + reading % kSensors); }

// Any hash will do that every writer and reader computes alike. std::hash is not one.
std::uint32_t Fnv1a(std::string_view bytes) {
  std::uint32_t hash = 2'166'136'261;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 16'777'619;
  return hash;
}

std::string TimeFirst(int reading) { return TimeOf(reading) + '-' + SensorOf(reading); }

std::string Salted(int reading) {
  const std::string key = TimeFirst(reading);
  return std::to_string((Fnv1a(key) >> 16) % kBuckets) + '-' + key;
}

std::string Hashed(int reading) {
  const std::string key = TimeFirst(reading);
  char prefix[8];
  std::snprintf(prefix, sizeof prefix, "%04x-", Fnv1a(key) >> 16);
  return prefix + key;
}

std::string Reversed(int reading) {
  const std::string time = TimeOf(reading);
  return std::string(time.rbegin(), time.rend()) + '-' + SensorOf(reading);
}

std::string Composite(int reading) { return SensorOf(reading) + '-' + TimeOf(reading); }

std::vector<std::string> Prefixes(const std::string& stem, int first, int count) {
  std::vector<std::string> prefixes;
  prefixes.reserve(count);
  for (int i = 0; i < count; ++i) prefixes.push_back(stem + std::to_string(first + i) + '-');
  return prefixes;
}

struct Design {
  const char* name;
  std::string (*key_of)(int reading);
  std::vector<std::string> split_keys;
  std::vector<std::string>
      prefixes;  // After each, rows are in order of time. None if they never are.
};

// The scans that fetch the recent readings.
std::vector<hblite::Scan> RecentScans(const Design& design) {
  if (design.prefixes.empty()) return {hblite::Scan()};
  std::vector<hblite::Scan> scans;
  for (const std::string& prefix : design.prefixes) {
    scans.emplace_back()
        .WithStartRow(prefix + TimeOf(kReadings - kRecent))
        .WithStopRow(prefix + TimeOf(kReadings));
  }
  return scans;
}

void Try(const hblite::Connection& db, const Design& design) {
  db.admin().CreateTable({.name = design.name, .families = {{.name = "r"}}}, design.split_keys);
  const hblite::Table table = db.table(design.name);
  std::map<std::uint64_t, int> recent_by_region;
  int busiest = 0;
  for (int reading = 0; reading < kReadings; ++reading) {
    const std::string key = design.key_of(reading);
    table.Put(hblite::Put(key).Add("r", "time", TimeOf(reading)));
    if (reading < kReadings - kRecent) continue;
    busiest = std::max(busiest, ++recent_by_region[db.admin().LocateRegion(design.name, key).id]);
  }

  const std::vector<hblite::Scan> scans = RecentScans(design);
  int read = 0;
  int wanted = 0;
  for (const hblite::Scan& scan : scans) {
    for (const hblite::Row& row : table.Scan(scan)) {
      ++read;
      if (row.Value("r", "time") >= TimeOf(kReadings - kRecent)) ++wanted;
    }
  }
  std::printf("%-11s%-24s%-12s%6d%%%7zu%11d%8d\n", design.name, design.key_of(1).c_str(),
              hblite::ReportSkew(db, design.name).sequential() ? "sequential" : "scattered",
              busiest * 100 / kRecent, scans.size(), read, wanted);
}

}  // namespace

int main() try {
  const auto db = hblite::Connection::OpenInMemory();
  std::puts("design     a key                   verdict     busiest  scans  rows read  wanted");
  Try(db, {"time_first", TimeFirst, {TimeOf(5'000), TimeOf(10'000), TimeOf(15'000)}, {""}});
  Try(db, {"salted", Salted, {"2", "4", "6"}, Prefixes("", 0, kBuckets)});
  Try(db, {"hashed", Hashed, {"4", "8", "c"}, {}});
  Try(db, {"reversed", Reversed, {"25", "50", "75"}, {}});
  Try(db, {"composite", Composite, {"s20", "s30", "s40"}, Prefixes("s", 10, kSensors)});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
