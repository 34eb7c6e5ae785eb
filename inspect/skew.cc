// Nothing watches the keys as they are written. Each stored cell has the sequence number of its
// write, so a sample of cells tells, at any later time, where in the key space each period wrote.
#include "hblite/skew.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "api/engine.h"
#include "inspect/words.h"
#include "master/database.h"

namespace hblite {
namespace {

constexpr std::size_t kSamples = 512;
constexpr std::size_t kFewestSamples = 64;
constexpr std::size_t kPeriods = 8;
constexpr double kSequentialSpread = 1.0 / 6;

constexpr std::size_t kBusiest = 10;
constexpr std::uint64_t kFewestHotCalls = 100;
constexpr std::uint64_t kHotFactor = 3;

struct Sample {
  std::string row;
  std::uint64_t sequence;
  std::size_t rank = 0;  // By row.
};

// Takes evenly spaced cells of a table's memstores and files, as if those lay end to end.
class Sampler {
 public:
  explicit Sampler(std::uint64_t cells) : stride_(cells / kSamples + 1), next_(stride_ / 2) {}

  // `cells` is what it held when the stride was chosen.
  void Take(const storage::Memstore& memstore, std::uint64_t cells) {
    if (next_ < cells) {
      const auto cursor = memstore.NewCursor({}, std::numeric_limits<std::uint64_t>::max());
      bool more = cursor->Seek(Cell::FirstOn({}));
      for (std::uint64_t at = 0; next_ < cells; next_ += stride_) {
        for (; more && at < next_; ++at) more = cursor->NextInRow() || cursor->NextRow();
        if (more) Add(cursor->cell());
      }
    }
    next_ -= cells;
  }

  void Take(const storage::StoreFile& file) {
    const std::uint64_t cells = file.info().cells;
    for (; next_ < cells; next_ += stride_) {
      TakeAt(file, (static_cast<double>(next_) + 0.5) / static_cast<double>(cells));
    }
    next_ -= cells;
  }

  std::vector<Sample> samples;

 private:
  // Returns which of `count` equal parts `at` lies in, and leaves in `at` how far into that.
  static std::uint32_t Descend(double& at, double count) {
    const auto part = static_cast<std::uint32_t>(at * count);
    at = at * count - part;
    return part;
  }

  // `at` is between 0 and 1. The block stays out of the cache.
  void TakeAt(const storage::StoreFile& file, double at) {
    storage::StoreFile::Pin pin;
    const auto blocks_in = [&](std::uint32_t partition) {
      file.PinIndex(partition, pin);
      return static_cast<double>(storage::Block(pin.bytes()).runs());
    };
    const std::uint32_t last = file.TopIndex().runs() - 1;
    const double last_is_full = std::min(1.0, blocks_in(last) / blocks_in(0));
    const std::uint32_t partition = Descend(at, last + last_is_full);
    if (partition == last) at = std::min(at / last_is_full, 0.999'999);
    const std::uint32_t place = Descend(at, blocks_in(partition));
    pin = file.Read(storage::EntryAt(partition, place), nullptr);
    const storage::Block block(pin.bytes());
    Add(block.FirstCellOf(Descend(at, block.runs())));
  }

  void Add(const Cell& cell) { samples.push_back({std::string(cell.row), cell.sequence}); }

  const std::uint64_t stride_;
  std::uint64_t next_;  // Counted from the start of the next source.
};

// In key order, with no row twice. A file that a split left shared counts once.
std::vector<Sample> SampleRows(const region::OpenTable& table) {
  std::vector<std::shared_ptr<const region::Stores>> held;
  std::vector<std::pair<const storage::Memstore*, std::uint64_t>> memstores;
  std::map<std::uint64_t, const storage::StoreFile*> files;
  std::uint64_t cells = 0;
  for (const auto& region : table.regions) {
    for (const storage::Store& store : *held.emplace_back(region->stores())) {
      store.ForEachMemstore([&](const storage::Memstore& memstore) {
        cells += memstores.emplace_back(&memstore, memstore.cells()).second;
      });
      for (const auto& [file, share] : store.files) {
        if (files.emplace(file->info().number, file.get()).second) cells += file->info().cells;
      }
    }
  }
  Sampler sampler(cells);
  for (const auto& [number, file] : files) sampler.Take(*file);
  for (const auto& [memstore, size] : memstores) sampler.Take(*memstore, size);

  std::vector<Sample> samples = std::move(sampler.samples);
  std::ranges::stable_sort(samples, {}, &Sample::row);
  const auto same_row = [](const Sample& a, const Sample& b) { return a.row == b.row; };
  samples.erase(std::unique(samples.begin(), samples.end(), same_row), samples.end());
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i].rank = i;
  return samples;
}

// A batch is one write to each region, made in key order. So a few large batches look sequential
// whatever their keys, and it takes several writes to each region to show an order.
bool IsFewBatches(const region::OpenTable& table, std::span<const Sample> by_key) {
  const auto [oldest, newest] = std::ranges::minmax_element(by_key, {}, &Sample::sequence);
  const std::size_t regions = table.IndexOf(by_key.back().row) - table.IndexOf(by_key[0].row) + 1;
  if (newest->sequence - oldest->sequence < kPeriods / 2 * regions) return true;
  std::size_t ties = 0;
  std::size_t changes = 0;
  for (std::size_t i = 1; i < by_key.size(); ++i) {
    if (table.IndexOf(by_key[i - 1].row) != table.IndexOf(by_key[i].row)) continue;
    ++(by_key[i - 1].sequence == by_key[i].sequence ? ties : changes);
  }
  return ties > changes && changes < kPeriods;
}

struct Range {
  double start;
  double width;
};

// The narrowest range of keys that holds three quarters of a period's rows.
Range RangeOf(std::span<const KeySample> period) {
  std::vector<double> keys;
  keys.reserve(period.size());
  for (const KeySample& sample : period) keys.push_back(sample.by_key);
  std::ranges::sort(keys);
  const std::size_t reach = keys.size() * 3 / 4;
  Range narrowest{0, 1};
  for (std::size_t i = 0; i + reach < keys.size(); ++i) {
    if (keys[i + reach] - keys[i] < narrowest.width)
      narrowest = {keys[i], keys[i + reach] - keys[i]};
  }
  return narrowest;
}

void JudgeKeys(const region::OpenTable& table, SkewReport& report) {
  std::vector<Sample> samples = SampleRows(table);
  if (samples.size() < kFewestSamples || IsFewBatches(table, samples)) return;
  // The rows of one write have no order, and the hash gives them none.
  std::ranges::sort(samples, {}, [](const Sample& sample) {
    return std::pair(sample.sequence, Hash(sample.row));
  });
  const auto last = static_cast<double>(samples.size() - 1);
  for (const Sample& sample : samples) {
    report.samples.push_back({static_cast<double>(report.samples.size()) / last,
                              static_cast<double>(sample.rank) / last});
  }

  std::array<Range, kPeriods> ranges{};
  std::size_t rises = 0;
  for (std::size_t i = 0; i < kPeriods; ++i) {
    const std::size_t first = samples.size() * i / kPeriods;
    const std::size_t end = samples.size() * (i + 1) / kPeriods;
    ranges[i] = RangeOf(std::span(report.samples).subspan(first, end - first));
    if (i > 0 && ranges[i].start > ranges[i - 1].start) ++rises;
  }
  std::ranges::sort(ranges, {}, &Range::width);
  report.spread = ranges[kPeriods / 2].width;
  report.key_order = report.spread > kSequentialSpread ? KeyOrder::kScattered
                     : rises >= kPeriods / 2           ? KeyOrder::kAscending
                                                       : KeyOrder::kDescending;
}

void JudgeRegions(const region::OpenTable& table, SkewReport& report) {
  report.regions = table.regions.size();
  std::vector<RegionLoad>& loads = report.busiest;
  for (const auto& region : table.regions) {
    if (region->reads() + region->writes() == 0) continue;
    loads.push_back({region->info(), region->reads(), region->writes()});
    report.reads += loads.back().reads;
    report.writes += loads.back().writes;
  }
  const auto is_hot = [others = report.regions - 1](std::uint64_t own, std::uint64_t all) {
    return others > 0 && own >= kFewestHotCalls && own * others >= kHotFactor * (all - own);
  };
  for (RegionLoad& load : loads) {
    load.hot_by_reads = is_hot(load.reads, report.reads);
    load.hot_by_writes = is_hot(load.writes, report.writes);
    if (load.hot_by_reads || load.hot_by_writes) ++report.hot_regions;
  }
  std::ranges::stable_sort(loads, std::greater(), [](const RegionLoad& load) {
    return std::pair(load.hot_by_reads || load.hot_by_writes, load.reads + load.writes);
  });
  if (loads.size() > kBusiest) loads.resize(kBusiest);
}

std::string ShareText(std::uint64_t own, std::uint64_t all, bool hot) {
  return fmt::format("{:>10} {:>3}% {}", own, all == 0 ? 0 : own * 100 / all, hot ? "HOT" : "   ");
}

std::string KeysText(const SkewReport& report) {
  if (report.key_order == KeyOrder::kUnknown) {
    return "Row keys: too few rows, or too few separate writes, to tell.\n";
  }
  const std::string cover =
      fmt::format("most writes of a period fall in {:.0f}% of the table", report.spread * 100);
  if (!report.sequential()) return fmt::format("Row keys: scattered; {}.\n", cover);
  return fmt::format(
      "Row keys: SEQUENTIAL, {}; {}.\n"
      "One region at a time takes them, however many there are. Salt, hash or reverse the key,\n"
      "or lead it with a field that varies.\n",
      report.key_order == KeyOrder::kAscending ? "ascending" : "descending", cover);
}

}  // namespace

SkewReport ReportSkew(const Connection& db, std::string_view table) {
  const std::shared_ptr<region::OpenTable> open =
      api::EngineOf(db, "The skew report")->catalog.Get(table);
  SkewReport report;
  JudgeRegions(*open, report);
  JudgeKeys(*open, report);
  return report;
}

std::string ToText(const SkewReport& report) {
  using inspect::Counted;
  std::string text = fmt::format("{}, {} hot; {} and {} since they opened\n",
                                 Counted(report.regions, "region"), report.hot_regions,
                                 Counted(report.reads, "read"), Counted(report.writes, "write"));
  if (!report.busiest.empty())
    text += fmt::format("{:>10}{:>20}{:11}REGION\n", "READS", "WRITES", "");
  for (const RegionLoad& load : report.busiest) {
    text += fmt::format("{} {}  {}\n", ShareText(load.reads, report.reads, load.hot_by_reads),
                        ShareText(load.writes, report.writes, load.hot_by_writes),
                        inspect::RowsText(load.info.start_key, load.info.end_key));
  }
  return text + KeysText(report);
}

}  // namespace hblite
