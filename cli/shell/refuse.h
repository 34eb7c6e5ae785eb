// cli/shell/refuse.h: the two ways in which the shell turns a statement down.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "hblite/bytes.h"
#include "hblite/error.h"

namespace hblite::shell {

// A user's text, made safe and short enough for a message.
inline std::string Excerpt(std::string_view text) {
  constexpr std::size_t kShown = 60;
  return Bytes::ToStringBinary(text.substr(0, kShown)) + (text.size() > kShown ? "..." : "");
}

inline std::string Quoted(std::string_view text) { return fmt::format("'{}'", Excerpt(text)); }

template <typename... Args>
[[noreturn]] void Invalid(fmt::format_string<const Args&...> format, const Args&... args) {
  throw Error(ErrorCode::kIllegalArgument, fmt::format(format, args...));
}

template <typename... Args>
[[noreturn]] void Unsupported(fmt::format_string<const Args&...> format, const Args&... args) {
  throw Error(ErrorCode::kUnsupported, fmt::format(format, args...));
}

}  // namespace hblite::shell
