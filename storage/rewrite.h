// storage/rewrite.h: turns memstores or store files into one new file. This is all that a flush
// and a compaction do to cells; they differ only in their input and in what they may drop.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "storage/store.h"

namespace hblite::storage {

// The new file is durable, but not yet in the manifest. It is null if no cell was kept. The result
// is empty if `may_go_on`, which is often told the size so far, said no.
std::optional<std::shared_ptr<StoreFile>> Rewrite(
    const Store& input, VisibilityRules rules, FilePool& pool, std::uint64_t file_number,
    const std::function<bool(std::uint64_t)>& may_go_on = nullptr);

}  // namespace hblite::storage
