// storage/rewrite.h: turns memstores or store files into one new file. This is all that a flush
// and a compaction do to cells; they differ only in their input and in what they may drop.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "storage/store.h"

namespace hblite::storage {

// The new file is durable, but not yet in the manifest. It is null if no cell was kept. The result
// is empty if `cancelled` became true first, or the file grew past `max_bytes`.
std::optional<std::shared_ptr<StoreFile>> Rewrite(const Store& input, VisibilityRules rules,
                                                  FilePool& pool, std::uint64_t file_number,
                                                  const std::atomic<bool>* cancelled = nullptr,
                                                  std::uint64_t max_bytes = ~std::uint64_t{0});

}  // namespace hblite::storage
