// inspect/sandbox.h: a store to experiment on, and to crash, beside the one that matters.
//
// It is the real engine on files in memory, and does nothing in the background. A crash hands the
// files, as they are at that instant, to a new engine, which knows nothing else.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "hblite/connection.h"
#include "inspect/picture.h"

namespace hblite::inspect {

struct CrashReport {
  std::uint64_t segments = 0;
  std::uint64_t logged_cells = 0;    // Of tables that still exist.
  std::uint64_t replayed_cells = 0;  // The others were in store files already.
  std::uint64_t lost_cells = 0;      // They were in a memstore, and not in the log.
  std::vector<FilePicture> files{};  // What was replayed went into these.
};

// Not thread-safe. It takes no memory until it is used.
class Sandbox {
 public:
  static constexpr std::uint64_t kMaxCopiedBytes = 64 << 20;

  // Lasts until the next of the calls below.
  const Connection& store();

  // As EventsOf, with those from before its crashes.
  std::vector<region::Event> events();

  CrashReport Crash();

  // Replaces the sandbox by what `original` would recover to, were it to crash now. Throws
  // kDoNotRetry if its folder holds over kMaxCopiedBytes.
  CrashReport CrashCopyOf(const Connection& original);

  void Clear();

 private:
  CrashReport Recover(const std::shared_ptr<FileSystem>& disk);

  std::shared_ptr<FileSystem> disk_;
  std::optional<Connection> store_;
  std::vector<region::Event> earlier_events_;
};

}  // namespace hblite::inspect
