// config/variables.h: ${name} in a value, replaced as Hadoop does it.
//
// The leftmost variable that holds no other is replaced, and the search starts again. The first
// name that has no value ends it, and leaves the rest as written.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace hblite::config {

inline constexpr int kMaxReplacements = 19;  // In one value: Hadoop gives up at the twentieth.
inline constexpr std::size_t kMaxReplacedBytes = 64 << 20;  // Written for all values together.

class Variables {
 public:
  // Gives a key's value as written.
  using Keys = std::function<std::optional<std::string_view>(std::string_view)>;

  explicit Variables(Keys keys) : keys_(std::move(keys)) {}

  // Throws kDoNotRetry, naming `key`, past a limit.
  std::string Expand(std::string_view key, const std::string& value);

 private:
  Keys keys_;
  std::size_t replaced_bytes_ = 0;
};

}  // namespace hblite::config
