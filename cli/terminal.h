// cli/terminal.h: the prompt, with line editing, history and completion.
#pragma once

#include <atomic>

#include "cli/shell/command.h"

namespace hblite::shell {

// Reads statements from the terminal until `exit`, the end of input, or a signal other than SIGINT.
// It prints errors and carries on, and clears `signal`, which is the session's, after a SIGINT.
void RunTerminal(Session& session, std::atomic<int>& signal);

}  // namespace hblite::shell
