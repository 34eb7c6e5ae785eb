#include "region/flush.h"

#include <algorithm>

#include "storage/rewrite.h"

namespace hblite::region {

Flush::Flush(Services& services, Region& region, const StoreSet& chosen)
    : services_(services), region_(region) {
  const std::lock_guard lock(region.write_mutex);
  sequence_ = region.pending.sequence;
  // The log cannot make an unlogged row whole again, so its families must reach the disk together.
  // After a failed flush we no longer know whether it held one.
  const bool all = chosen.empty() || region.has_unlogged_edits || region.has_frozen_memstores();
  for (std::size_t i = 0; i < region.schema().families.size(); ++i) {
    if (all || std::ranges::find(chosen, i) != chosen.end()) frozen_bytes_ += region.Freeze(i);
  }
  region.has_unlogged_edits = false;
  region.tie_guard.ForgetBefore(services.clock.Now());

  const std::shared_ptr<const Stores> after = region.stores();
  for (std::size_t i = 0; i < after->size(); ++i) {
    const auto& frozen = (*after)[i].frozen;
    if (frozen.empty()) continue;
    outputs_.push_back({i, {}, nullptr});
    outputs_.back().input.frozen = frozen;
    for (const auto& memstore : frozen) memstore_bytes_ += memstore->bytes();
  }
}

Flush::~Flush() {
  for (const Output& output : outputs_) {
    if (output.file && !kept_) services_.files.MarkObsolete(output.file->info().number);
  }
}

std::uint64_t Flush::WriteFiles() {
  std::uint64_t bytes = 0;
  for (Output& output : outputs_) {
    const storage::VisibilityRules rules{
        .family = &region_.schema().descriptor.families[output.store],
        .purpose = storage::Purpose::kMinorRewrite,
        .now = services_.clock.Now()};
    output.file = *storage::Rewrite(output.input, rules, services_.files, services_.NewNumber());
    output.input = {};
    if (output.file) bytes += output.file->info().identity.bytes;
  }
  return bytes;
}

void Flush::ApplyTo(Stores& stores) const {
  for (const Output& output : outputs_) {
    storage::Store& store = stores[output.store];
    store.frozen.clear();
    store.flushed_sequence = sequence_;
    if (output.file) store.files.push_back(storage::FilePart::Whole(output.file));
  }
}

}  // namespace hblite::region
