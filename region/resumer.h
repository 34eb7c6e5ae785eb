// region/resumer.h: takes a store that a full disk has stopped back into use.
//
// The log is not mended. A write may have left half a record in it, and after a failed sync the
// kernel may have dropped the pages and would report success. But the memstores hold all that the
// log should. So they are flushed, and one manifest edit lists their files and a new, empty log in
// the place of the old. A crash before that edit finds the store as it was when it stopped.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "region/flusher.h"

namespace hblite::region {

// Thread-safe. Services::Resume leads here.
class Resumer {
 public:
  Resumer(Services& services, LogKeeper& log_keeper, Flusher& flusher, Compactor& compactor);

  // Takes over the regions that recovery had no room to flush.
  void Adopt(const std::vector<std::shared_ptr<Region>>& unflushed);

  // If there is still no room, the log stays stopped. To spare the disk, such tries get a tenth of
  // the time: one that is not `urgent` sits out a short pause, and gives up at a long one.
  void Try(bool urgent);

 private:
  void Run();
  void DiscardOldLogs();

  Services& services_;
  LogKeeper& log_keeper_;
  Flusher& flusher_;
  Compactor& compactor_;
  std::chrono::nanoseconds last_try_{};  // Both are guarded by Services::resume_mutex.
  std::chrono::nanoseconds pause_ends_{};
};

}  // namespace hblite::region
