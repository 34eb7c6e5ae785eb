// cli/shell.h: `hblite shell`.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "hblite/connection.h"
#include "hblite/options.h"

namespace hblite::cli {

struct ShellOptions {
  std::string folder;  // Or a URL. Empty for a store in memory.
  std::string script;  // Empty for stdin.
  Options store;
};

// Returns the exit status, or throws Error. Either way the store is closed first.
int RunShell(const ShellOptions& options);

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// The script of `serve --init`. It is opened first, so that a mistyped name makes no store.
class InitScript {
 public:
  explicit InitScript(std::string path);

  // Prints on stderr. Throws Error, naming the line, unless the script ends well.
  void Run(const Connection& db, const Attributes& configuration) const;

 private:
  std::string path_;
  File file_;
};

}  // namespace hblite::cli
