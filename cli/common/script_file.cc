#include "cli/common/script_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstring>

#include "cli/common/signals.h"
#include "cli/shell/parser.h"
#include "hblite/error.h"
#include "model/attribute.h"

namespace hblite::cli {

ScriptFile::ScriptFile(const std::string& path)
    : name_(path.empty() ? "stdin" : path), file_(stdin, [](std::FILE* /*file*/) { return 0; }) {
  if (path.empty()) return;
  file_ = {std::fopen(path.c_str(), "re"), std::fclose};
  if (!file_) CannotRead(errno);
  struct stat status = {};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISDIR(status.st_mode)) CannotRead(EISDIR);
}

void ScriptFile::CannotRead(int error) const {
  throw Error(ErrorCode::kIo,
              fmt::format("Cannot read the script {}: {}", name_, std::strerror(error)));
}

std::optional<std::string> ScriptFile::ReadLine() const {
  CheckInterrupt();
  std::string line;
  while (!line.ends_with('\n') && line.size() <= shell::kMaxStatementBytes) {
    const int c = getc_unlocked(file_.get());
    if (c == EOF) break;
    line += static_cast<char>(c);
  }
  CheckInterrupt();
  if (std::ferror(file_.get()) != 0) CannotRead(errno);
  if (line.empty()) return std::nullopt;
  return line;
}

bool WantsEpochTimestamps(const Attributes& configuration) {
  const auto setting = configuration.find("hbase.shell.timestamp.format.epoch");
  return setting != configuration.end() && ParseBoolean(setting->first, setting->second);
}

}  // namespace hblite::cli
