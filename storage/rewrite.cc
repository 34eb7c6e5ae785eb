#include "storage/rewrite.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "storage/store_file_writer.h"
#include "storage/store_scanner.h"

namespace hblite::storage {

std::optional<std::shared_ptr<StoreFile>> Rewrite(const Store& input, VisibilityRules rules,
                                                  FilePool& pool, std::uint64_t file_number,
                                                  const std::atomic<bool>* cancelled,
                                                  std::uint64_t max_bytes) {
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
  const auto may_go_on = [&] {
    return writer.bytes() <= max_bytes && (cancelled == nullptr || !*cancelled);
  };
  while (scanner.valid()) {
    bool same_row = false;
    bool goes_on = true;
    scanner.ReadRow([&](const Cell& cell) {
      writer.Add(cell, std::exchange(same_row, true));
      return goes_on = may_go_on();  // A row may be very wide.
    });
    if (!goes_on || !may_go_on()) return std::nullopt;
  }
  return writer.Finish();
}

}  // namespace hblite::storage
