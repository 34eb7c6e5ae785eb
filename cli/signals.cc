#include "cli/signals.h"

#include <csignal>
#include <initializer_list>

namespace hblite::cli {

std::atomic<int>& CatchSignals() {
  static std::atomic<int> received = 0;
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
