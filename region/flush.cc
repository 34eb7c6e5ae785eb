#include "region/flush.h"

#include <algorithm>
#include <utility>

#include "storage/rewrite.h"

namespace hblite::region {

std::shared_ptr<storage::StoreFile> WriteMemstores(Services& services, const Region& region,
                                                   std::size_t index, storage::Store store,
                                                   storage::FilePool& pool, bool keep_all) {
  store.files.clear();
  FamilyDescriptor family = region.schema().descriptor.families[index];
  family.new_version_behavior |= keep_all;  // Under which only a major compaction drops cells.
  const storage::VisibilityRules rules{
      .family = &family, .purpose = storage::Purpose::kMinorRewrite, .now = services.clock.Now()};
  return *storage::Rewrite(store, rules, pool, services.NewNumber());
}

Flush::Flush(Services& services, std::shared_ptr<Region> flushed, const StoreSet& chosen)
    : services_(services), region_(std::move(flushed)) {
  Region& region = *region_;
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

void Flush::WriteFiles(bool keep_all) {
  for (Output& output : outputs_) {
    output.file = WriteMemstores(services_, *region_, output.store, std::move(output.input),
                                 services_.files, keep_all);
    if (output.file) file_bytes_ += output.file->info().identity.bytes;
  }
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
