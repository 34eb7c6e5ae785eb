#include "cli/shell.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cli/common/script_file.h"
#include "cli/common/signals.h"
#include "cli/common/store.h"
#include "cli/shell/interpreter.h"
#include "cli/terminal.h"

namespace hblite::cli {
namespace {

bool IsPipe(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

int RunShell(const ShellOptions& options) {
  const ScriptFile script(options.script);
  shell::Printer out(std::cout, WantsEpochTimestamps(options.store.configuration));
  std::atomic<int>& received_signal = CatchSignals();
  Connection db = options.folder.empty()
                      ? Connection::OpenInMemory(options.store)
                      : OpenStore(options.folder, options.store, /*create=*/true);
  shell::Session session = {.db = db, .out = out, .signal = received_signal};
  int status = 0;
  try {
    if (options.script.empty() && isatty(STDIN_FILENO) != 0) {
      shell::RunTerminal(session, received_signal);
    } else {
      shell::RunScript(
          script.name(), [&](bool /*continued*/) { return script.ReadLine(); }, session);
    }
    status = session.exit_status.value_or(0);
  } catch (const Error& error) {
    std::cerr << "ERROR: " << error.what() << '\n';
    status = 1;
  }
  db.Close();

  if (received_signal != 0) return kSignalStatus + received_signal;
  if (status != 0 || !out.broken()) return status;
  if (IsPipe(STDOUT_FILENO)) return kSignalStatus + SIGPIPE;
  throw Error(ErrorCode::kIo, "Could not write the output, though every command ran");
}

}  // namespace hblite::cli
