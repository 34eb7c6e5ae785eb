// model/attribute.h: values in descriptors and configuration, read from HBase's text for them.
#pragma once

#include <cstdint>
#include <string_view>

namespace hblite {

// Each throws kDoNotRetry naming `key` if `text` is not such a value.
std::int64_t ParseInteger(std::string_view key, std::string_view text, std::int64_t min,
                          std::int64_t max);
double ParseNumber(std::string_view key, std::string_view text);
bool ParseBoolean(std::string_view key, std::string_view text);

bool EqualsIgnoringCase(std::string_view a, std::string_view b);

}  // namespace hblite
