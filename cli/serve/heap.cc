#include "cli/serve/heap.h"

#include <condition_variable>
#include <mutex>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace hblite::cli {

std::jthread KeepHeapSmall() {
#ifdef __GLIBC__
  // Any thread may fill a memstore or the cache. With a heap for each, what one has freed would be
  // of no use to the next, and the process would outgrow its budget by half.
  mallopt(M_ARENA_MAX, 1);

  // By itself glibc gives back only the top of the heap, so each new peak would stay resident.
  return std::jthread([](const std::stop_token& stop) {
    constexpr std::chrono::seconds kPeriod{10};
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); })) {
      malloc_trim(0);
    }
  });
#else
  return {};
#endif
}

}  // namespace hblite::cli
