// cli/shell/units.h: durations and sizes as `describe` prints them, so that `create` reads them
// too.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hblite::shell {

// "FOREVER", "30 SECONDS", "90000 SECONDS (1 DAY 1 HOUR)".
std::string DurationText(std::int64_t seconds);

// "512 B", "65536 B (64KB)".
std::string SizeText(std::int64_t bytes);

// Each takes those forms, a bare number, or the part in brackets. Throws naming `key` otherwise.
std::int64_t ParseDuration(std::string_view key, std::string_view text);
std::int64_t ParseSize(std::string_view key, std::string_view text);

}  // namespace hblite::shell
