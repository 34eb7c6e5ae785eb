// cli/shell/command.h: what a command is, and what it works with.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string_view>

#include "cli/shell/arguments.h"
#include "cli/shell/printer.h"
#include "hblite/connection.h"
#include "hblite/error.h"

namespace hblite::shell {

struct Session {
  const Connection& db;
  Printer& out;
  const std::atomic<int>& signal;    // Nonzero when the user wants the work to stop.
  std::optional<int> exit_status{};  // Set by `exit`.

  // Long commands call this between rows.
  void CheckInterrupt() const {
    if (signal != 0) throw Error(ErrorCode::kDoNotRetry, "Interrupted");
  }
};

struct Command {
  std::string_view name;
  void (*run)(Session&, Arguments&);
  std::string_view help;    // Its first line is the summary.
  bool names_table = true;  // Its first argument is the table that an error would be about.
};

std::span<const Command> AdminCommands();
std::span<const Command> DataCommands();
std::span<const Command> RegionCommands();
std::span<const Command> SnapshotCommands();

}  // namespace hblite::shell
