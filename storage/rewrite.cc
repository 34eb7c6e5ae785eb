#include "storage/rewrite.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "storage/store_file_writer.h"
#include "storage/store_scanner.h"

namespace hblite::storage {

std::optional<std::shared_ptr<StoreFile>> Rewrite(
    const Store& input, VisibilityRules rules, FilePool& pool, std::uint64_t file_number,
    const std::function<bool(std::uint64_t)>& may_go_on) {
  rules.earliest_put = kLatestTimestamp;
  for (const FilePart& part : input.files) {
    rules.earliest_put = std::min(rules.earliest_put, part.file->info().earliest_put);
  }
  BlockUse use;
  use.keep_in_cache = false;
  StoreScanner scanner(input.Open({}, rules, std::numeric_limits<std::uint64_t>::max(), use),
                       rules);
  StoreFileWriter writer(pool, file_number, *rules.family, rules.now,
                         rules.purpose == Purpose::kMajorRewrite);
  std::uint64_t asked_at = 0;
  std::uint8_t steps = 0;  // Rows that are dropped write nothing.
  const auto is_allowed = [&] {
    if (writer.bytes() == asked_at && ++steps != 0) return true;
    return !may_go_on || may_go_on(asked_at = writer.bytes());
  };
  while (scanner.valid()) {
    bool same_row = false;
    bool goes_on = true;
    scanner.ReadRow([&](const Cell& cell) {
      writer.Add(cell, std::exchange(same_row, true));
      return goes_on = is_allowed();  // A row may be very wide.
    });
    if (!goes_on || !is_allowed()) return std::nullopt;
  }
  return writer.Finish();
}

}  // namespace hblite::storage
