#include "cli/common/configuration.h"

#include <fmt/core.h>

namespace hblite::cli {
namespace {

Configuration& Loaded() {
  static Configuration configuration;
  return configuration;
}

bool IsSet(const Setting& setting) {
  return !setting.definitions.empty() && setting.definitions.back().origin != "default";
}

}  // namespace

Attributes Configure(const ConfigurationSources& sources) {
  Configuration configuration = Configuration::Load(sources);
  Attributes values = configuration.Values();
  Loaded() = std::move(configuration);
  return values;
}

std::string WithOrigins(std::string_view message) { return Loaded().Locate(message); }

std::string SummaryOfFiles() {
  std::string files;
  for (const std::string& file : Loaded().files()) files += (files.empty() ? "" : ", ") + file;
  if (files.empty()) return "";
  int set = 0;
  int idle = 0;
  for (const auto& [key, setting] : Loaded().settings()) {
    set += IsSet(setting) ? 1 : 0;
    idle += IsSet(setting) && setting.effect != Setting::Effect::kTakesEffect ? 1 : 0;
  }
  return fmt::format("Read {}. Keys set: {}; with no effect: {}. `hblite config` lists them", files,
                     set, idle);
}

}  // namespace hblite::cli
