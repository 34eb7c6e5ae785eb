#include "hblite/row.h"

#include <algorithm>
#include <utility>

namespace hblite {

std::span<const Cell> Row::Versions(std::string_view family, std::string_view qualifier) const {
  const Cell key{.family = family, .qualifier = qualifier};
  const auto [first, last] = std::equal_range(begin(), end(), key, [](auto& a, auto& b) {
    return std::pair(a.family, a.qualifier) < std::pair(b.family, b.qualifier);
  });
  return {first, last};
}

std::optional<std::string_view> Row::Value(std::string_view family,
                                           std::string_view qualifier) const {
  const std::span<const Cell> versions = Versions(family, qualifier);
  if (versions.empty()) return std::nullopt;
  return versions.front().value;
}

}  // namespace hblite
