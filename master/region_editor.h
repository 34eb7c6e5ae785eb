// master/region_editor.h: splits, merges and truncates regions. region/split.h makes the new ones.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/metrics.h"
#include "master/catalog_editor.h"

namespace hblite::master {

// Thread-safe. Admin documents each call.
class RegionEditor {
 public:
  RegionEditor(region::RegionServer& server, CatalogEditor& editor)
      : server_(server), editor_(editor) {}

  void Split(std::string_view name, std::optional<std::uint64_t> region_id, std::string key);
  void Merge(std::string_view name, const std::vector<std::uint64_t>& region_ids);
  void Truncate(std::string_view name, std::uint64_t region_id);

  // For an oversized region. Returns false if it cannot be split.
  bool SplitInTheMiddle(const std::shared_ptr<Region>& region);

  void AddTo(Metrics& metrics) const;

 private:
  void SplitAt(const std::shared_ptr<OpenTable>& table, const std::shared_ptr<Region>& parent,
               const std::string& key);
  void ReplaceRegions(const std::shared_ptr<OpenTable>& table,
                      std::span<const std::shared_ptr<Region>> parents,
                      const std::vector<std::shared_ptr<Region>>& heirs,
                      std::optional<manifest::TableEvent> event = std::nullopt);

  region::RegionServer& server_;
  CatalogEditor& editor_;
  std::atomic<std::uint64_t> splits_ = 0;
  std::atomic<std::uint64_t> merges_ = 0;
};

}  // namespace hblite::master
