#include "region/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/attribute.h"

namespace hblite::region {

std::optional<std::string_view> Configuration::Text(std::string_view key) const {
  for (const Attributes* layer : layers_) {
    if (const auto entry = layer->find(key); entry != layer->end()) return entry->second;
  }
  return std::nullopt;
}

std::int64_t Configuration::Integer(std::string_view key, std::int64_t fallback, std::int64_t min,
                                    std::int64_t max) const {
  const std::optional<std::string_view> text = Text(key);
  return text ? ParseInteger(key, *text, min, max) : fallback;
}

double Configuration::Number(std::string_view key, double fallback) const {
  const std::optional<std::string_view> text = Text(key);
  return text ? ParseNumber(key, *text) : fallback;
}

bool Configuration::Boolean(std::string_view key, bool fallback) const {
  const std::optional<std::string_view> text = Text(key);
  return text ? ParseBoolean(key, *text) : fallback;
}

// The twentieth of the budget that is left over is for buffers.
Settings::Settings(const Options& options)
    : memstore_bytes(options.memory_budget_bytes / 20 * 8),
      pooled_bytes(options.memory_budget_bytes / 20 * 19),
      disk_bytes(static_cast<std::int64_t>(
          std::min<std::uint64_t>(options.disk_budget_bytes, std::uint64_t{1} << 62))),
      sync_interval(options.sync_interval),
      manual_maintenance(options.manual_maintenance),
      configuration(options.configuration) {
  constexpr std::int64_t kMiB = 1 << 20;
  const auto check_budget = [&](std::string_view kind, std::uint64_t bytes) {
    if (bytes >= kMiB) return;
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("A {} budget of {} bytes is below the least of {}", kind, bytes, kMiB));
  };
  check_budget("memory", options.memory_budget_bytes);
  if (disk_bytes > 0) check_budget("disk", disk_bytes);
  // Recovery reads a segment whole, into the room that the cache has yet to use. HBase rolls its
  // log at half a block.
  const auto memstores = static_cast<std::int64_t>(memstore_bytes);
  const Configuration keys{&configuration};
  const std::int64_t block = std::clamp(memstores / 2, kMiB, 64 * kMiB);
  segment_bytes = keys.Integer("hbase.regionserver.hlog.blocksize", block, 2) / 2;
  log_padding_bytes = std::min<std::uint64_t>(2 * segment_bytes, 256 << 10);
  if (disk_bytes > 0)
    log_padding_bytes = std::min<std::uint64_t>(log_padding_bytes, disk_bytes / 256);
  constexpr std::int64_t kHourMs = 3'600'000;
  flush_interval = std::chrono::milliseconds(
      keys.Integer("hbase.regionserver.optionalcacheflushinterval", kHourMs, 0, 10'000 * kHourMs));
  max_segments = keys.Integer("hbase.regionserver.maxlogs",
                              std::max<std::int64_t>(8, 4 * (memstores / block)), 1);
  if (const char* key = "hblite.feed.max.log.size"; keys.Text(key))
    max_old_log_bytes = keys.Integer(key, 0);
  snapshot_ttl_seconds = keys.Integer("hbase.master.snapshot.ttl", 0, -1);
  snapshot_grace_ms =
      keys.Integer("hbase.master.cleaner.snapshot.interval", kHourMs / 2, 0, 10'000 * kHourMs);
}

}  // namespace hblite::region
