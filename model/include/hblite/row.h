// hblite/row.h: what a read returns. HBase calls it a Result.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "hblite/cell.h"

namespace hblite {

// Owns its bytes, so it stays valid whatever happens to the store.
class Row {
 public:
  // Empty if the row has no cells.
  [[nodiscard]] std::string_view key() const { return empty() ? "" : cells().front().row; }

  // By family, then qualifier, then newest first.
  [[nodiscard]] std::span<const Cell> cells() const { return list_.cells(); }
  [[nodiscard]] auto begin() const { return list_.cells().begin(); }
  [[nodiscard]] auto end() const { return list_.cells().end(); }
  [[nodiscard]] std::size_t size() const { return list_.cells().size(); }
  [[nodiscard]] bool empty() const { return list_.cells().empty(); }

  // The versions of one column, newest first.
  [[nodiscard]] std::span<const Cell> Versions(std::string_view family,
                                               std::string_view qualifier) const;

  // The newest value of one column. Points into this row.
  [[nodiscard]] std::optional<std::string_view> Value(std::string_view family,
                                                      std::string_view qualifier) const;

  // True if a scan cut the row here, so that the next result may hold more of it.
  [[nodiscard]] bool may_have_more_cells() const { return may_have_more_cells_; }

  // For code that produces rows.
  [[nodiscard]] CellList& list() { return list_; }
  void set_may_have_more_cells(bool value) { may_have_more_cells_ = value; }

 private:
  CellList list_;
  bool may_have_more_cells_ = false;
};

}  // namespace hblite
