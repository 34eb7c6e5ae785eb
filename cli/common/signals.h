// cli/common/signals.h: lets a tool stop in good order when it is told to.
#pragma once

#include <atomic>

namespace hblite::cli {

inline constexpr int kSignalStatus = 128;  // Plus the signal's number, as Unix shells report it.

// From now on SIGINT, SIGTERM and SIGHUP only set the returned number and end a wait for input, so
// that the store gets closed. SIGPIPE is ignored.
std::atomic<int>& CatchSignals();

// That number, or 0.
int CaughtSignal();

// Throws Error if there is one.
void CheckInterrupt();

}  // namespace hblite::cli
