// bench/stores/hblite_idle.h: waits for hblite's flushes and compactions.
#pragma once

#include <chrono>
#include <thread>

#include "hblite/admin.h"

namespace hblite::bench {

inline void AwaitIdle(const Admin& admin) {
  while (admin.GetMetrics().background_jobs > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace hblite::bench
