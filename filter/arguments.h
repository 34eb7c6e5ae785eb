// filter/arguments.h: how constructors refuse their arguments.
#pragma once

#include <string>
#include <string_view>

#include "filter/text.h"
#include "hblite/error.h"

namespace hblite {

// The start of a user's text, fit for a message.
inline std::string Excerpt(std::string_view bytes) {
  constexpr std::size_t kMaxBytes = 80;
  return text::ToUtf8(text::Decode(bytes.substr(0, kMaxBytes), text::Charset::kUtf8)) +
         (bytes.size() > kMaxBytes ? "..." : "");
}

[[noreturn]] inline void RefuseArgument(const std::string& why) {
  throw Error(ErrorCode::kIllegalArgument, why);
}

template <typename Integer>
Integer NotNegative(Integer value, std::string_view name) {
  if (value < 0) RefuseArgument(std::string(name) + " is negative: " + std::to_string(value));
  return value;
}

}  // namespace hblite
