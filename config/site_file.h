// config/site_file.h: the properties of one of Hadoop's XML files, with those that it includes.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace hblite::config {

// For one file and all that it includes, together.
inline constexpr std::size_t kMaxFileBytes = 16 << 20;
inline constexpr int kMaxIncludes = 1000;
inline constexpr std::size_t kMaxProperties = 100'000;

inline constexpr int kMaxIncludeDepth = 16;
inline constexpr int kMaxElementDepth = 64;
inline constexpr std::size_t kMaxValueBytes = 1 << 20;

struct Property {
  std::string name{};
  std::optional<std::string> value{};  // Without one it overrides nothing, but may be final.
  bool is_final = false;
  std::string origin{};  // "FILE:LINE"
};

// In the order written. Throws as Configuration::Load does.
std::vector<Property> ReadSiteFile(const std::string& path);

}  // namespace hblite::config
