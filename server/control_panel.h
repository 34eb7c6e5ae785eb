// server/control_panel.h: all the controls of a served store. docs/controls.md explains them.
#pragma once

#include <functional>
#include <string_view>

#include "hblite/controls.h"
#include "server/control/traffic.h"
#include "server/endpoints.h"

namespace hblite::server {

// Thread-safe.
struct ControlPanel {
  // These two take the place of the store's own, and see to the server's state as well.
  void Reset(bool refill = true) const {
    endpoints.NoteFormerRegions();
    store.Reset();
    traffic.ClearFaults();
    traffic.ClearRequests();
    endpoints.Start();
    if (!refill || !after_reset) return;
    after_reset();
    store.ClearHazards();  // They are not the test's.
  }

  void Restore(std::string_view checkpoint) const {
    endpoints.NoteFormerRegions();
    store.Restore(checkpoint);
  }

  Controls& store;
  control::Traffic& traffic;
  Endpoints& endpoints;
  std::function<void()> after_reset;
};

}  // namespace hblite::server
