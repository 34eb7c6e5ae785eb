#include "config/variables.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "config/site_file.h"
#include "hblite/error.h"

namespace hblite::config {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Returns "${name}" as it stands in `text`, or nothing. A name holds no space or dollar.
std::string_view FindVariable(std::string_view text) {
  for (std::size_t begin = text.find("${"); begin != kNowhere;) {
    const std::size_t end = text.find_first_of("} $", begin + 2);
    if (end == kNowhere) break;
    if (text[end] == '}' && end > begin + 2) return text.substr(begin, end + 1 - begin);
    begin = text.find("${", end);
  }
  return {};
}

// NAME, NAME-default for when it is unset, or NAME:-default for when it is unset or empty.
std::optional<std::string> FromEnvironment(std::string_view expression) {
  const std::size_t dash = expression.find('-');
  const bool wants_text = dash != kNowhere && dash > 0 && expression[dash - 1] == ':';
  const std::string name(expression.substr(0, wants_text ? dash - 1 : dash));
  const char* value = std::getenv(name.c_str());
  if (value != nullptr && (!wants_text || *value != '\0')) return value;
  if (dash == kNowhere) return std::nullopt;
  return std::string(expression.substr(dash + 1));
}

// Those of Java's system properties that HBase's and Hadoop's own files use.
std::optional<std::string> SystemProperty(std::string_view name) {
  if (name == "java.io.tmpdir") return "/tmp";
  if (name == "user.dir") {
    std::error_code ignored;
    return std::filesystem::current_path(ignored).string();
  }
  if (name != "user.name" && name != "user.home") return std::nullopt;
  passwd entry{};
  passwd* user = nullptr;
  std::array<char, 4096> strings{};
  getpwuid_r(getuid(), &entry, strings.data(), strings.size(), &user);
  if (user == nullptr) return "?";
  return name == "user.name" ? user->pw_name : user->pw_dir;
}

}  // namespace

std::string Variables::Expand(std::string_view key, const std::string& value) {
  const auto refuse = [&](const std::string& reason) {
    throw Error(ErrorCode::kDoNotRetry, fmt::format("The variables of {} {}", key, reason));
  };
  std::string text = value;
  for (int replacements = 0; replacements <= kMaxReplacements; ++replacements) {
    const std::string_view variable = FindVariable(text);
    if (variable.empty()) return text;
    const std::string_view name = variable.substr(2, variable.size() - 3);
    const std::optional<std::string> outside = name.starts_with("env.") && name.size() > 4
                                                   ? FromEnvironment(name.substr(4))
                                                   : SystemProperty(name);
    const std::optional<std::string_view> found =
        outside ? std::optional<std::string_view>(*outside) : keys_(name);
    if (!found) return text;

    const std::size_t size = text.size() - variable.size() + found->size();
    if (size > kMaxValueBytes) refuse(fmt::format("come to more than {} bytes", kMaxValueBytes));
    replaced_bytes_ += size;
    if (replaced_bytes_ > kMaxReplacedBytes) {
      refuse(fmt::format("and of other keys come to more than {} bytes", kMaxReplacedBytes));
    }
    if (found->find(variable) != kNowhere) return value;
    text.replace(variable.data() - text.data(), variable.size(), *found);
  }
  refuse(fmt::format("need more than {} replacements, or form a circle", kMaxReplacements));
  return {};
}

}  // namespace hblite::config
