#include "cli/shell.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <memory>

#include "cli/shell/interpreter.h"
#include "cli/terminal.h"
#include "model/attribute.h"

namespace hblite::cli {
namespace {

constexpr int kSignalStatus = 128;  // Plus the signal's number, as Unix shells report it.

std::atomic<int> received_signal = 0;

// A signal only asks the shell to stop, so that the store gets closed.
void CatchSignals() {
  struct sigaction action = {};  // Without SA_RESTART, so that it ends a wait for input.
  action.sa_handler = [](int number) { received_signal = number; };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before = {};
    sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // Respects nohup.
  }
  std::signal(SIGPIPE, SIG_IGN);
}

[[noreturn]] void CannotRead(std::string_view name, int error) {
  throw Error(ErrorCode::kIo, fmt::format("Cannot read {}: {}", name, std::strerror(error)));
}

mode_t ModeOf(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 ? status.st_mode : 0;
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File OpenScript(const std::string& path) {
  if (path.empty()) return {stdin, [](std::FILE* /*file*/) { return 0; }};
  File file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) CannotRead("the script " + path, errno);
  if (S_ISDIR(ModeOf(fileno(file.get())))) CannotRead("the script " + path, EISDIR);
  return file;
}

// Cuts a line that is too long for the parser, which then refuses it.
std::optional<std::string> ReadLine(std::FILE* file, const shell::Session& session) {
  session.CheckInterrupt();
  std::string line;
  while (!line.ends_with('\n') && line.size() <= shell::kMaxStatementBytes) {
    const int c = getc_unlocked(file);
    if (c == EOF) break;
    line += static_cast<char>(c);
  }
  session.CheckInterrupt();
  if (std::ferror(file) != 0) CannotRead("the script", errno);
  if (line.empty()) return std::nullopt;
  return line;
}

bool WantsEpochTimestamps(const Attributes& configuration) {
  const auto setting = configuration.find("hbase.shell.timestamp.format.epoch");
  return setting != configuration.end() && ParseBoolean(setting->first, setting->second);
}

}  // namespace

int RunShell(const ShellOptions& options) {
  const File script = OpenScript(options.script);
  shell::Printer out(std::cout, WantsEpochTimestamps(options.store.configuration));
  CatchSignals();
  Connection db = options.folder.empty() ? Connection::OpenInMemory(options.store)
                                         : Connection::Open(options.folder, options.store);
  shell::Session session = {.db = db, .out = out, .signal = received_signal};
  int status = 0;
  try {
    if (options.script.empty() && isatty(STDIN_FILENO) != 0) {
      shell::RunTerminal(session, received_signal);
    } else {
      const auto read_line = [&](bool /*continued*/) { return ReadLine(script.get(), session); };
      shell::RunScript(options.script.empty() ? "stdin" : options.script, read_line, session);
    }
    status = session.exit_status.value_or(0);
  } catch (const Error& error) {
    std::cerr << "ERROR: " << error.what() << '\n';
    status = 1;
  }
  db.Close();

  if (received_signal != 0) return kSignalStatus + received_signal;
  if (status != 0 || !out.broken()) return status;
  if (S_ISFIFO(ModeOf(STDOUT_FILENO))) return kSignalStatus + SIGPIPE;
  throw Error(ErrorCode::kIo, "Could not write the output, though every command ran");
}

}  // namespace hblite::cli
