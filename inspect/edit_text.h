// inspect/edit_text.h: the edits of a manifest in words, for `hblite dump`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "region/manifest_records.h"

namespace hblite::inspect {

class EditText {
 public:
  // Edits come in order, as a region has only the id of its table.
  std::vector<std::string> LinesOf(const region::ManifestEdit& edit);

 private:
  void AddDrops(const region::ManifestEdit& edit);
  void AddTable(const region::TableRecord& table, const std::string& indent);
  void AddRegion(const region::RegionRecord& region, const region::TableRecord& table,
                 const std::string& indent);
  void AddFile(const region::FileRecord& file, const std::string& indent);

  std::map<std::uint64_t, region::TableRecord> tables_;
  std::vector<std::string> lines_;
};

}  // namespace hblite::inspect
