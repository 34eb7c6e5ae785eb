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
#include "cli/signals.h"
#include "cli/store.h"
#include "cli/terminal.h"
#include "model/attribute.h"

namespace hblite::cli {
namespace {

[[noreturn]] void CannotRead(std::string_view name, int error) {
  throw Error(ErrorCode::kIo, fmt::format("Cannot read {}: {}", name, std::strerror(error)));
}

mode_t ModeOf(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 ? status.st_mode : 0;
}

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

void RunFile(const std::string& path, std::FILE* file, shell::Session& session) {
  const auto read_line = [&](bool /*continued*/) { return ReadLine(file, session); };
  shell::RunScript(path.empty() ? "stdin" : path, read_line, session);
}

}  // namespace

InitScript::InitScript(std::string path) : path_(std::move(path)), file_(OpenScript(path_)) {}

void InitScript::Run(const Connection& db, const Attributes& configuration) const {
  shell::Printer out(std::cerr, WantsEpochTimestamps(configuration));
  const std::atomic<int> never = 0;
  shell::Session session = {.db = db, .out = out, .signal = never};
  RunFile(path_, file_.get(), session);
  if (session.exit_status.value_or(0) != 0) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("{} ended with exit {}", path_, *session.exit_status));
  }
}

int RunShell(const ShellOptions& options) {
  const File script = OpenScript(options.script);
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
      RunFile(options.script, script.get(), session);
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
