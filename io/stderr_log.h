// io/stderr_log.h: where warnings go unless the app takes them.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace hblite::io {

// One write, so that the lines of two threads do not mix. A closed stderr is no reason to stop.
inline void LogToStderr(std::string_view line) {
  std::fputs(std::string("hblite: ").append(line).append("\n").c_str(), stderr);
}

}  // namespace hblite::io
