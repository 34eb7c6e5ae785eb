// region/settings.h: the sizes that follow from the budgets and from HBase's own keys.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "hblite/options.h"

namespace hblite::region {

// Looks a key up in several sets of attributes, the most specific first. A value of the wrong kind
// throws kDoNotRetry naming the key.
class Configuration {
 public:
  Configuration(std::initializer_list<const Attributes*> layers) : layers_(layers) {}

  [[nodiscard]] std::optional<std::string_view> Text(std::string_view key) const;
  [[nodiscard]] std::int64_t Integer(
      std::string_view key, std::int64_t fallback, std::int64_t min = 0,
      std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;
  [[nodiscard]] double Number(std::string_view key, double fallback) const;
  [[nodiscard]] bool Boolean(std::string_view key, bool fallback) const;

 private:
  std::vector<const Attributes*> layers_;
};

struct Settings {
  explicit Settings(const Options& options);

  std::size_t memstore_bytes;  // Writers wait here. Flushing starts at half.
  std::size_t pooled_bytes;    // For the memstores, open files and the cache together.
  std::int64_t disk_bytes;     // 0 for no limit.
  std::uint64_t segment_bytes;
  std::uint64_t log_padding_bytes;
  std::size_t max_segments;
  std::optional<std::int64_t> max_old_log_bytes;  // Unless set, it follows from the disk.
  std::chrono::milliseconds sync_interval;
  std::chrono::milliseconds flush_interval;  // 0 for never.
  std::int64_t snapshot_ttl_seconds;
  std::int64_t snapshot_grace_ms;  // An expired snapshot stays listed for this long.
  bool manual_maintenance;
  Attributes configuration;
};

}  // namespace hblite::region
