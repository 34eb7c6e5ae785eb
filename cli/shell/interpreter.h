// cli/shell/interpreter.h: runs statements.
#pragma once

#include <string_view>

#include "cli/shell/command.h"
#include "cli/shell/parser.h"

namespace hblite::shell {

// Runs the next statement. False at the end of the input or after `exit`. Throws Error.
bool RunNext(Parser& parser, Session& session);

// Runs to the end, or throws at the first error with a message that starts with `name:line:`.
void RunScript(std::string_view name, LineSource source, Session& session);

}  // namespace hblite::shell
