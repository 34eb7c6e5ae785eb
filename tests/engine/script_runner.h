// tests/engine/script_runner.h: runs tests that are written as text.
//
// A script is a series of blocks, parted by blank lines. Lines that start with `#` between blocks
// are comments. A block is a command of one or more lines, `----`, and the expected output. Output
// that holds blank lines goes between two pairs of `----` lines instead.
//
// With HBLITE_REWRITE=1 in the environment, each script is rewritten with the actual outputs.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace hblite::test {

// Gets a block's command, each line ending in a newline, and returns its output.
using ScriptHandler = std::function<std::string(const std::string& command)>;

struct ScriptResult {
  std::vector<std::string> failures;  // Each starts with the line number of its block.
  std::string rewritten;
};

// A block without `----`, an exception from the handler and a script without blocks all fail.
ScriptResult RunScript(std::string_view script, const ScriptHandler& handler);

// Adds the GoogleTest `suite.NAME` for each file NAME.txt in tests/scripts/`folder`, if that
// exists. Each gets a new handler. Call it to initialise a global: `const bool kAdded =
// AddScripts(...)`.
bool AddScripts(const char* suite, const std::string& folder,
                const std::function<ScriptHandler()>& new_handler);

}  // namespace hblite::test
