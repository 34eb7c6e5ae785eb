// storage/store.h: what one family of one region holds at one moment.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "storage/file_cursor.h"
#include "storage/file_part.h"
#include "storage/memstore.h"
#include "storage/merger.h"
#include "storage/visibility.h"

namespace hblite::storage {

// The rows that a read covers. An empty bound is open; reversed, `start` is the high one.
struct RowBounds {
  std::string_view start{};
  std::string_view stop{};
  bool include_start = true;
  bool include_stop = false;
  bool reversed = false;

  static RowBounds Only(std::string_view row) { return {row, row, true, true}; }

  [[nodiscard]] bool is_one_row() const {
    return include_start && include_stop && !start.empty() && SameBytes(start, stop);
  }
  [[nodiscard]] bool IsPastStop(std::string_view row) const {
    if (stop.empty()) return false;
    const int order = CompareBytes(row, stop);
    return order == 0 ? !include_stop : (order < 0) == reversed;
  }
};

// A value: whoever holds a copy keeps its memstores and files alive, whatever happens to the
// region.
struct Store {
  std::shared_ptr<Memstore> active{};               // Takes writes. Null until the first.
  std::vector<std::shared_ptr<Memstore>> frozen{};  // Being flushed.
  std::vector<FilePart> files{};                    // Oldest first.
  std::uint64_t flushed_sequence = 0;               // The files hold every write up to this.

  // Merges the parts that may bear on a read, from its start. The store and `use` must outlive it.
  [[nodiscard]] Merger Open(const RowBounds& bounds, const VisibilityRules& rules,
                            std::uint64_t read_point, BlockUse& use) const;

  void ForEachMemstore(const auto& visit) const {
    if (active) visit(*active);
    for (const std::shared_ptr<Memstore>& memstore : frozen) visit(*memstore);
  }
};

}  // namespace hblite::storage
