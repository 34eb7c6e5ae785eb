// cli/common/script_file.h: a file of shell commands, for `hblite shell` and `serve --init`.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "hblite/schema.h"

namespace hblite::cli {

class ScriptFile {
 public:
  // An empty path stands for stdin. Throws kIo.
  explicit ScriptFile(const std::string& path);

  // Empty at the end. It cuts a line that is too long for the parser, which then refuses it.
  [[nodiscard]] std::optional<std::string> ReadLine() const;

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  [[noreturn]] void CannotRead(int error) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// Whether the shell is to print timestamps as milliseconds.
bool WantsEpochTimestamps(const Attributes& configuration);

}  // namespace hblite::cli
