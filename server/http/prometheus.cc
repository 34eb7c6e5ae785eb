#include "server/http/prometheus.h"

#include <fmt/core.h>

#include "hblite/bytes.h"
#include "inspect/picture.h"

namespace hblite::server::http {
namespace {

using inspect::Totals;

// It is a counter if its name ends in _total, and otherwise a gauge.
template <typename Source>
struct Figure {
  std::string_view name;
  std::uint64_t Source::*field;
  std::string_view help;
};

constexpr Figure<Metrics> kOfStore[] = {
    {"memstore_bytes", &Metrics::memstore_bytes, "Memory held by memstores"},
    {"block_cache_bytes", &Metrics::block_cache_bytes, "Memory held by the block cache"},
    {"disk_bytes", &Metrics::disk_bytes, "Size of the store files, the log and the manifest"},
    {"open_files", &Metrics::open_files, "Store files that are open"},
    {"background_jobs", &Metrics::background_jobs, "Flushes, compactions and splits now due"},
    {"log_records_total", &Metrics::log_records, "Records appended to the log"},
    {"log_bytes_total", &Metrics::log_bytes, "Bytes appended to the log"},
    {"log_syncs_total", &Metrics::log_syncs, "Syncs of the log"},
    {"log_rolls_total", &Metrics::log_rolls, "Log segments filled"},
    {"flushes_total", &Metrics::flushes, "Flushes of a region"},
    {"flush_bytes_total", &Metrics::flush_bytes, "Bytes written by flushes"},
    {"compactions_total", &Metrics::compactions, "Compactions of a store"},
    {"compaction_bytes_total", &Metrics::compaction_bytes, "Bytes written by compactions"},
    {"manifest_bytes_total", &Metrics::manifest_bytes, "Bytes written to the manifest"},
    {"expired_files_total", &Metrics::expired_files, "Store files dropped whole on expiry"},
    {"splits_total", &Metrics::splits, "Splits of a region"},
    {"merges_total", &Metrics::merges, "Merges of regions"},
    {"block_cache_hits_total", &Metrics::cache_hits, "Blocks of cells found in the cache"},
    {"block_cache_misses_total", &Metrics::cache_misses, "Blocks of cells not found in the cache"},
    {"blocks_read_total", &Metrics::blocks_read, "Blocks, indexes and blooms read from files"},
    {"bloom_skips_total", &Metrics::bloom_skips, "Files that a bloom filter spared a read"},
};

constexpr Figure<Totals> kOfTable[] = {
    {"table_regions", &Totals::regions, "Regions"},
    {"table_store_files", &Totals::files, "Store files, once for each region that shares one"},
    {"table_store_file_bytes", &Totals::file_bytes, "Size of the store files"},
    {"table_memstore_bytes", &Totals::memstore_bytes, "Memory held by memstores"},
    {"table_read_amplification", &Totals::most_sources, "Most memstores and files in one store"},
    {"table_reads_total", &Totals::reads, "Gets, scans of a region, and reads made by writes"},
    {"table_writes_total", &Totals::writes, "Rows written, once for each family"},
};

std::string Heading(std::string_view name, std::string_view help) {
  return fmt::format("# HELP hblite_{0} {1}\n# TYPE hblite_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

std::string LabelOf(std::string_view name) {
  std::string label;
  for (const char c : Bytes::ToStringBinary(name)) {
    if (c == '\\' || c == '"') label += '\\';
    label += c;
  }
  return label;
}

}  // namespace

Response PrometheusMetrics(const Connection& store, bool by_table) {
  const Metrics metrics = store.admin().GetMetrics();
  std::string text;
  for (const auto& [name, field, help] : kOfStore) {
    text += Heading(name, help) + fmt::format("hblite_{} {}\n", name, metrics.*field);
  }
  constexpr std::string_view kDelay = "write_delay_seconds_total";
  text += Heading(kDelay, "Time for which writers were slowed, so that flushes keep up");
  text += fmt::format("hblite_{} {}\n", kDelay, static_cast<double>(metrics.write_delay_us) / 1e6);

  if (by_table) {
    const std::vector<inspect::TableSummary> tables = inspect::SummarizeTables(store);
    for (const auto& [name, field, help] : kOfTable) {
      text += Heading(name, help);
      for (const inspect::TableSummary& table : tables) {
        text += fmt::format("hblite_{}{{table=\"{}\"}} {}\n", name, LabelOf(table.name),
                            table.totals.*field);
      }
    }
  }
  return {200, std::move(text), "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace hblite::server::http
