// Every answer is bounded, however many tables, regions, files or cells the store has.
#include "server/http/inspector.h"

#include <array>
#include <limits>
#include <memory>

#include "hblite/explain.h"
#include "hblite/skew.h"
#include "inspect/picture.h"
#include "inspect/sample.h"
#include "inspect/sandbox.h"
#include "server/http/page_files.h"

namespace hblite::server::http {
namespace {

constexpr std::int64_t kMaxLong = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t kMaxShownBytes = 200;
constexpr std::size_t kMaxTables = 100;
constexpr std::int64_t kMaxRegions = 16;
constexpr std::size_t kMaxListed = 64;  // Of events, segments, files and the like.
constexpr std::size_t kRowsPerPage = 10;
constexpr std::size_t kMaxCellsPerRow = 20;

// Each in the order of its enum.
constexpr auto kStores = std::to_array<std::string_view>({"served", "sandbox"});
constexpr auto kSampleKinds =
    std::to_array<std::string_view>({"scattered", "sequential", "changes", "unlogged"});
constexpr auto kEventKinds = std::to_array<std::string_view>(
    {"flush", "compaction", "major_compaction", "drop", "split", "merge", "recovery"});
constexpr auto kKeyOrders =
    std::to_array<std::string_view>({"unknown", "scattered", "ascending", "descending"});

// Printable ASCII, so that no stored byte can hide text or reorder it. `size` is that of the whole,
// if `bytes` is only its start.
std::string Shown(std::string_view bytes, std::size_t size = 0) {
  const bool is_cut = std::max(size, bytes.size()) > std::min(bytes.size(), kMaxShownBytes);
  return Bytes::ToStringBinary(bytes.substr(0, kMaxShownBytes)) + (is_cut ? "…" : "");
}

// An object, a key at a time. That compiles in a fraction of the time of nested braces.
class Object {
 public:
  Object& Number(const char* key, std::uint64_t value) { return Set(key, value); }
  Object& Flag(const char* key, bool value) { return Set(key, value); }
  Object& Text(const char* key, std::string_view value) { return Set(key, value); }
  [[gnu::noinline]] Object& Set(const char* key, Json value) {
    json_[key] = std::move(value);
    return *this;
  }

  operator Json() { return std::move(json_); }  // NOLINT(google-explicit-constructor)

 private:
  Json json_ = Json::object();
};

template <typename Item>
std::span<const Item> First(const std::vector<Item>& items, std::size_t most = kMaxListed) {
  return std::span(items).first(std::min(items.size(), most));
}

template <typename Item>
std::span<const Item> Last(const std::vector<Item>& items) {
  return std::span(items).last(std::min(items.size(), kMaxListed));
}

Json Each(const auto& items, const auto& describe) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

Object TotalsJson(const inspect::Totals& totals) {
  return Object()
      .Number("regions", totals.regions)
      .Number("files", totals.files)
      .Number("file_bytes", totals.file_bytes)
      .Number("memstore_bytes", totals.memstore_bytes)
      .Number("memstore_cells", totals.memstore_cells)
      .Number("reads", totals.reads)
      .Number("writes", totals.writes)
      .Number("most_sources", totals.most_sources);
}

Json SummaryJson(const inspect::TableSummary& table) {
  return TotalsJson(table.totals)
      .Text("name", Bytes::ToStringBinary(table.name))
      .Flag("enabled", table.enabled);
}

Json FileJson(const inspect::FilePicture& file) {
  return Object()
      .Text("table", Shown(file.table))
      .Text("family", Shown(file.family))
      .Number("number", file.number)
      .Number("bytes", file.bytes)
      .Number("cells", file.cells)
      .Number("markers", file.markers)
      .Text("first_row", Shown(file.first_row))
      .Text("last_row", Shown(file.last_row))
      .Number("min_sequence", file.min_sequence)
      .Number("max_sequence", file.max_sequence)
      .Flag("shared", file.shared);
}

Json StoreJson(const inspect::StorePicture& store) {
  return Object()
      .Text("family", Shown(store.family))
      .Number("memstore_bytes", store.memstore_bytes)
      .Number("memstore_cells", store.memstore_cells)
      .Flag("flushing", store.flushing)
      .Number("file_count", store.file_count)
      .Set("files", Each(store.files, FileJson));
}

Json RegionJson(const inspect::RegionPicture& region) {
  return TotalsJson(region.totals)
      .Number("id", region.info.id)
      .Text("start", Shown(region.info.start_key))
      .Text("end", Shown(region.info.end_key))
      .Flag("compacting", region.compacting)
      .Set("stores", Each(region.stores, StoreJson));
}

Json StretchJson(const inspect::Stretch& stretch) {
  return TotalsJson(stretch.totals)
      .Number("first_region", stretch.first_region)
      .Text("start", Shown(stretch.start_key));
}

Json TableJson(const inspect::TableSummary& summary, const inspect::TablePicture& table) {
  return Object()
      .Set("summary", SummaryJson(summary))
      .Number("families", table.families)
      .Number("flush_bytes", table.flush_bytes)
      .Set("stretches", Each(table.stretches, StretchJson))
      .Number("first_region", table.first_region)
      .Set("regions", Each(table.regions, RegionJson));
}

Json LogJson(const inspect::LogPicture& log, std::span<const inspect::TableSummary> tables) {
  const auto segment_json = [](const inspect::LogPicture::Segment& segment) -> Json {
    return Object().Number("number", segment.number).Number("bytes", segment.bytes);
  };
  std::uint64_t first_unflushed = log.last_sequence + 1;
  for (const auto& table : tables) {
    first_unflushed = std::min(first_unflushed, table.totals.first_unflushed);
  }
  return Object()
      .Number("last_sequence", log.last_sequence)
      .Number("first_unflushed", first_unflushed)
      .Number("segment_count", log.segments.size())
      .Set("segments", Each(Last(log.segments), segment_json));
}

Json SideJson(const region::Event::Side& side) {
  constexpr std::size_t kMaxNumbers = 10;
  return Object()
      .Number("count", side.numbers.size())
      .Set("numbers", Each(First(side.numbers, kMaxNumbers), std::identity()))
      .Number("bytes", side.bytes)
      .Number("cells", side.cells);
}

Json EventJson(const region::Event& event) {
  return Object()
      .Number("id", event.id)
      .Set("time_ms", event.time_ms)
      .Text("kind", NameIn(kEventKinds, event.kind))
      .Text("table", Shown(event.table))
      .Text("key", Shown(event.key))
      .Set("from", SideJson(event.from))
      .Set("to", SideJson(event.to));
}

Json MetricsJson(const Metrics& metrics) {
  return Object()
      .Number("log_records", metrics.log_records)
      .Number("log_bytes", metrics.log_bytes)
      .Number("log_syncs", metrics.log_syncs)
      .Number("flush_bytes", metrics.flush_bytes)
      .Number("compaction_bytes", metrics.compaction_bytes)
      .Number("cache_bytes", metrics.block_cache_bytes)
      .Number("cache_hits", metrics.cache_hits)
      .Number("cache_misses", metrics.cache_misses)
      .Number("bloom_skips", metrics.bloom_skips);
}

// A timestamp goes as text, since JavaScript's numbers have only 53 bits.
Object CellJson(const auto& cell, std::size_t value_bytes) {
  return Object()
      .Text("column", Shown(cell.family) + ':' + Shown(cell.qualifier))
      .Text("timestamp", std::to_string(cell.timestamp))
      .Text("type", NameOf(cell.type))
      .Text("value", Shown(cell.value, value_bytes));
}

Json RowJson(const Row& row) {
  const auto cell_json = [](const Cell& cell) -> Json { return CellJson(cell, cell.value.size()); };
  return Object()
      .Text("key", Bytes::ToStringBinary(row.key()))
      .Flag("more_cells", row.size() > kMaxCellsPerRow)
      .Set("cells", Each(row.cells().first(std::min(row.size(), kMaxCellsPerRow)), cell_json));
}

Json SourceJson(const ExplainedSource& source) {
  return Object()
      .Text("family", Shown(source.family))
      .Text("name", source.name)
      .Number("file", source.file)
      .Flag("read", source.use == ExplainedSource::Use::kRead)
      .Text("why", source.why)
      .Number("blocks_cached", source.blocks_cached)
      .Number("blocks_from_disk", source.blocks_from_disk);
}

Json ExplainedJson(const ExplainedRegion& region) {
  const auto cell_json = [&](const ExplainedCell& cell) -> Json {
    return CellJson(cell, cell.value_bytes)
        .Text("row", Shown(cell.row))
        .Text("source", region.sources[cell.source].name)
        .Flag("returned", cell.reason == ExplainedCell::Reason::kReturned)
        .Text("why", cell.why);
  };
  return Object()
      .Text("start", Shown(region.info.start_key))
      .Text("end", Shown(region.info.end_key))
      .Number("source_count", region.sources.size())
      .Set("sources", Each(First(region.sources), SourceJson))
      .Set("cells", Each(region.cells, cell_json));
}

Json LoadJson(const RegionLoad& load) {
  return Object()
      .Text("start", Shown(load.info.start_key))
      .Text("end", Shown(load.info.end_key))
      .Number("reads", load.reads)
      .Number("writes", load.writes)
      .Flag("hot_by_reads", load.hot_by_reads)
      .Flag("hot_by_writes", load.hot_by_writes);
}

Json CrashJson(const inspect::CrashReport& crash) {
  return Object()
      .Number("segments", crash.segments)
      .Number("logged_cells", crash.logged_cells)
      .Number("replayed_cells", crash.replayed_cells)
      .Number("lost_cells", crash.lost_cells)
      .Number("file_count", crash.files.size())
      .Set("files", Each(First(crash.files), FileJson));
}

std::string TableOf(const Arguments& given) { return Bytes::ToBytesBinary(given.Text("table")); }

// One page of the row browser. The extra row tells whether there is another.
Scan PageOf(const Arguments& given) {
  Scan scan;
  scan.WithStartRow(given.Binary("start")).WithLimit(kRowsPerPage + 1);
  if (given.Has("raw") && given.Boolean("raw")) scan.Raw().WithAllVersions();
  scan.WithStoreLimit(kMaxCellsPerRow + 1);
  return scan;
}

class Inspector {
 public:
  Inspector(const Connection& served, bool controls) : served_(served), controls_(controls) {}

  // If there is no such table, it shows the first that matches.
  Json State(const Arguments& given) {
    const Connection& db = StoreOf(given);
    std::vector<inspect::TableSummary> tables = inspect::SummarizeTables(db);
    Object state;
    state.Flag("controls", controls_)
        .Number("table_count", tables.size())
        .Set("log", LogJson(inspect::PictureOfLog(db), tables))
        .Set("metrics", MetricsJson(db.admin().GetMetrics()));
    const std::vector<region::Event> events = EventsOf(given);
    state.Set("events", Each(Last(events), EventJson));

    std::erase_if(tables, [match = given.Binary("match")](const inspect::TableSummary& table) {
      return table.name.find(match) == std::string::npos;
    });
    state.Set("tables", Each(First(tables, kMaxTables), SummaryJson));
    if (tables.empty()) return state;
    auto shown = std::ranges::find(tables, given.Binary("table"), &inspect::TableSummary::name);
    if (shown == tables.end()) shown = tables.begin();
    const std::int64_t first = given.Has("first") ? given.Integer("first", 0, kMaxLong) : 0;
    const std::int64_t count = given.Has("count") ? given.Integer("count", 1, kMaxRegions) : 1;
    return state.Set("table",
                     TableJson(*shown, inspect::PictureOfTable(db, shown->name, first, count)));
  }

  Json Rows(const Arguments& given) {
    Object page;
    Json rows = Json::array();
    for (const Row& row : StoreOf(given).table(TableOf(given)).Scan(PageOf(given))) {
      if (rows.size() < kRowsPerPage) {
        rows.push_back(RowJson(row));
      } else {
        page.Text("next", Bytes::ToStringBinary(row.key()));
      }
    }
    return page.Set("rows", std::move(rows));
  }

  // A get of `row`; without one, the scan of a page.
  Json Explain(const Arguments& given) {
    constexpr std::size_t kMaxExplainedRegions = 10;
    constexpr std::size_t kMaxExplainedCells = 200;
    const ExplainOptions bounds{.max_regions = kMaxExplainedRegions,
                                .max_cells = kMaxExplainedCells};
    const Connection& db = StoreOf(given);
    const Explanation read =
        given.Has("row")
            ? hblite::Explain(db, TableOf(given),
                              Get(given.Binary("row")).WithStoreLimit(kMaxExplainedCells), bounds)
            : hblite::Explain(db, TableOf(given), PageOf(given).WithLimit(kRowsPerPage), bounds);
    return Object()
        .Flag("truncated", read.truncated)
        .Number("cells_returned", read.cells_returned)
        .Number("blocks_cached", read.blocks_cached)
        .Number("blocks_from_disk", read.blocks_from_disk)
        .Set("regions", Each(read.regions, ExplainedJson));
  }

  Json Skew(const Arguments& given) {
    const SkewReport report = ReportSkew(StoreOf(given), TableOf(given));
    return Object()
        .Number("regions", report.regions)
        .Number("reads", report.reads)
        .Number("writes", report.writes)
        .Number("hot_regions", report.hot_regions)
        .Set("busiest", Each(report.busiest, LoadJson))
        .Text("key_order", NameIn(kKeyOrders, report.key_order))
        .Set("spread", report.spread)
        .Set("keys", Each(report.samples, std::mem_fn(&KeySample::by_key)));
  }

  Json Write(const Arguments& given) {
    const auto kind = given.Choice<inspect::SampleKind>("kind", kSampleKinds);
    const inspect::SampleWritten written = inspect::WriteSample(StoreOf(given), kind, rounds_++);
    return Object()
        .Text("table", written.table)
        .Number("puts", written.puts)
        .Number("deletes", written.deletes);
  }

  Json Flush(const Arguments& given) { return Maintain(given, &Admin::Flush); }
  Json Compact(const Arguments& given) { return Maintain(given, &Admin::Compact); }
  Json MajorCompact(const Arguments& given) { return Maintain(given, &Admin::MajorCompact); }

  Json Split(const Arguments& given) {
    return Step(given, [&](const Connection& db, const std::string& table, auto region) {
      db.admin().SplitRegion(table, region ? *region : inspect::LargestRegion(db, table));
    });
  }

  Json Crash(const Arguments& given) {
    return CrashJson(IsSandbox(given) ? sandbox_.Crash() : sandbox_.CrashCopyOf(served_));
  }

  Json Clear(const Arguments& /*given*/) {
    sandbox_.Clear();
    return Object();
  }

 private:
  using Maintenance = void (Admin::*)(std::string_view, const StoreSelection&) const;

  [[nodiscard]] bool IsSandbox(const Arguments& given) const {
    if (!given.Has("store") || given.Choice<int>("store", kStores) == 0) return false;
    if (!controls_) Refuse("There is no sandbox. Start the server with --controls");
    return true;
  }

  const Connection& StoreOf(const Arguments& given) {
    return IsSandbox(given) ? sandbox_.store() : served_;
  }

  std::vector<region::Event> EventsOf(const Arguments& given) {
    return IsSandbox(given) ? sandbox_.events() : inspect::EventsOf(served_);
  }

  // Answers with what the engine recorded meanwhile.
  Json Step(const Arguments& given, const auto& act) {
    const Connection& db = StoreOf(given);
    std::optional<std::uint64_t> region;
    if (given.Has("region")) region = given.Integer("region", 0, kMaxLong);
    const std::vector<region::Event> before = EventsOf(given);
    act(db, TableOf(given), region);
    std::vector<region::Event> events = EventsOf(given);
    std::erase_if(events,
                  [&](auto& event) { return !before.empty() && event.id <= before.back().id; });
    return Object().Set("events", Each(Last(events), EventJson));
  }

  Json Maintain(const Arguments& given, Maintenance call) {
    return Step(given, [&](const Connection& db, const std::string& table, auto region) {
      (db.admin().*call)(table, {.region_id = region});
    });
  }

  const Connection& served_;
  const bool controls_;
  inspect::Sandbox sandbox_;
  std::uint64_t rounds_ = 0;
};

Route RouteTo(const PageFile& file) {
  const char* type = file.name.ends_with(".html")  ? "text/html; charset=utf-8"
                     : file.name.ends_with(".css") ? "text/css; charset=utf-8"
                     : file.name.ends_with(".svg") ? "image/svg+xml"
                                                   : "text/javascript; charset=utf-8";
  return {"GET",
          file.name == "index.html" ? "/" : fmt::format("/inspector/{}", file.name),
          {},
          [file, type](const Arguments&) {
            return Response{200, std::string(file.text), type};
          }};
}

}  // namespace

std::vector<Route> InspectorRoutes(const Connection& served, bool controls) {
  std::vector<Route> routes;
  for (const PageFile& file : PageFiles()) routes.push_back(RouteTo(file));
  // Even those that only read take a POST, as a row key may not fit in a URL.
  const auto add = [&, inspector = std::make_shared<Inspector>(served, controls)](
                       const char* path, std::vector<std::string_view> keys,
                       Json (Inspector::*call)(const Arguments&)) {
    routes.push_back({"POST", path, std::move(keys), [inspector, call](const Arguments& given) {
                        return Answer(200, (*inspector.*call)(given));
                      }});
  };
  add("/inspector/state", {"store", "match", "table", "first", "count"}, &Inspector::State);
  add("/inspector/rows", {"store", "table", "start", "raw"}, &Inspector::Rows);
  add("/inspector/explain", {"store", "table", "row", "start", "raw"}, &Inspector::Explain);
  add("/inspector/skew", {"store", "table"}, &Inspector::Skew);
  add("/controls/step/write", {"store", "kind"}, &Inspector::Write);
  add("/controls/step/flush", {"store", "table", "region"}, &Inspector::Flush);
  add("/controls/step/compact", {"store", "table", "region"}, &Inspector::Compact);
  add("/controls/step/major_compact", {"store", "table", "region"}, &Inspector::MajorCompact);
  add("/controls/step/split", {"store", "table", "region"}, &Inspector::Split);
  add("/controls/step/crash", {"store"}, &Inspector::Crash);
  add("/controls/step/clear_sandbox", {}, &Inspector::Clear);
  return routes;
}

}  // namespace hblite::server::http
