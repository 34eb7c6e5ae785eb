#include "cli/common/signals.h"

#include <csignal>
#include <initializer_list>

#include "hblite/error.h"

namespace hblite::cli {
namespace {

std::atomic<int> received = 0;

}  // namespace

int CaughtSignal() { return received; }

void CheckInterrupt() {
  if (received != 0) throw Error(ErrorCode::kDoNotRetry, "Interrupted");
}

std::atomic<int>& CatchSignals() {
  struct sigaction action = {};  // Without SA_RESTART, so that it ends a wait for input.
  action.sa_handler = [](int number) { received = number; };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before = {};
    sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // Respects nohup.
  }
  std::signal(SIGPIPE, SIG_IGN);
  return received;
}

}  // namespace hblite::cli
