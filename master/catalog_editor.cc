#include "master/catalog_editor.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace hblite::master {
namespace {

std::vector<std::shared_ptr<Region>> RegionsOnlyIn(const OpenTable& table,
                                                   const std::shared_ptr<OpenTable>& other) {
  std::vector<std::shared_ptr<Region>> only = table.regions;
  if (!other) return only;
  std::erase_if(only, [&](const std::shared_ptr<Region>& region) {
    return other->regions[other->IndexOf(region->info().start_key)] == region;
  });
  return only;
}

manifest::Edit EditToReplace(const std::shared_ptr<OpenTable>& old,
                             const std::shared_ptr<OpenTable>& next) {
  manifest::Edit edit;
  if (old) {
    edit.dropped_tables = {old->schema->id};
    for (const auto& region : RegionsOnlyIn(*old, next)) {
      edit.dropped_regions.push_back(region->info().id);
    }
  }
  if (next) {
    edit.tables = {next->schema->ToRecord(next->enabled)};
    for (const auto& region : RegionsOnlyIn(*next, old)) {
      edit.regions.push_back(region->ToRecord(*region->stores()));
    }
  }
  return edit;
}

}  // namespace

std::unique_lock<std::mutex> CatalogEditor::TakeTurn() const {
  std::unique_lock turn(turn_mutex_);
  server_.catalog.ThrowIfClosed();
  server_.services.Resume();
  return turn;
}

bool CatalogEditor::SetSwitch(Switch which, bool on) {
  using region::Services;
  const auto turn = TakeTurn();
  if (server_.services.IsOn(which) == on) return on;
  const std::uint32_t off = server_.services.switches_off ^ Services::BitOf(which);
  if (which != Switch::kCompaction) {
    Record({.switches_off = off & ~Services::BitOf(Switch::kCompaction)});
  }
  server_.services.switches_off = off;
  server_.compactor.RequestAll();
  return !on;
}

// A crash must not keep this change and lose a write that came before it.
void CatalogEditor::Record(manifest::Edit edit) {
  region::Services& services = server_.services;
  services.log->Sync(services.log->last_sequence());
  services.Record(std::move(edit));
}

void CatalogEditor::Replace(const std::shared_ptr<OpenTable>& old,
                            const std::shared_ptr<OpenTable>& next,
                            std::optional<manifest::TableEvent> event) {
  manifest::Edit edit = EditToReplace(old, next);
  // The edit will hold whole subscriptions, which nobody else may change meanwhile.
  std::unique_lock hold(server_.services.manifest_mutex, std::defer_lock);
  if (event) {
    if (old) event->before = old->schema->ToRecord(old->enabled);
    if (next) event->after = next->schema->ToRecord(next->enabled);
    hold.lock();
    subscriptions_.AddEvent(*std::move(event), edit);
  }
  Record(std::move(edit));
  if (hold) hold.unlock();
  server_.catalog.Replace(old, next);

  region::Compactor& compactor = server_.compactor;
  if (old && (!next || next->schema->id != old->schema->id)) compactor.RequestAllSoon();
  if (!next) return;
  // As after a flush, the files stay as they are for a moment: a raw scan still finds the cells
  // that a new TTL has expired.
  const bool reopened = old && (old->schema != next->schema || old->enabled != next->enabled);
  for (const auto& region : next->regions) {
    if (reopened) {
      compactor.RequestLater(region);
    } else {
      compactor.Request(region);
    }
  }
}

void CatalogEditor::OutwaitTies() {
  io::WriteClock& clock = server_.services.clock;
  clock.WaitUntil(std::min(clock.last_assigned(), clock.Now() + io::kMaxLeadMs) + 1);
}

}  // namespace hblite::master
