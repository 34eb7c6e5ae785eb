// inspect/edit_text.h: the edits of a manifest in words, for `hblite dump`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "manifest/records.h"

namespace hblite::inspect {

class EditText {
 public:
  // Edits come in order, as a region has only the id of its table.
  std::vector<std::string> LinesOf(const manifest::Edit& edit);

 private:
  void AddDrops(const manifest::Edit& edit);
  void AddTable(const manifest::TableRecord& table, const std::string& indent);
  void AddRegion(const manifest::RegionRecord& region, const manifest::TableRecord& table,
                 const std::string& indent);
  void AddFile(const manifest::FileRecord& file, const std::string& indent);

  std::map<std::uint64_t, manifest::TableRecord> tables_;
  std::vector<std::string> lines_;
};

}  // namespace hblite::inspect
