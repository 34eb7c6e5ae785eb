#include "storage/rewrite.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "storage/store_file_writer.h"
#include "storage/store_scanner.h"

namespace hblite::storage {

std::optional<std::shared_ptr<StoreFile>> Rewrite(const Store& input, VisibilityRules rules,
                                                  FilePool& pool, std::uint64_t file_number,
                                                  const std::atomic<bool>* cancelled) {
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
  while (scanner.valid()) {
    if (cancelled != nullptr && *cancelled) return std::nullopt;
    bool same_row = false;
    scanner.ReadRow([&](const Cell& cell) {
      writer.Add(cell, std::exchange(same_row, true));
      return true;
    });
  }
  return writer.Finish();
}

}  // namespace hblite::storage
