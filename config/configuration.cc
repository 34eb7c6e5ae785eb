#include "hblite/configuration.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "config/keys.h"
#include "config/site_file.h"
#include "config/variables.h"
#include "hblite/bytes.h"
#include "io/stderr_log.h"
#include "region/table_schema.h"

namespace hblite {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDefault = "default";
constexpr const char* kOverride = "-D";

std::vector<std::string> FilesOf(const ConfigurationSources& sources) {
  std::vector<std::string> files;
  std::error_code error;
  // The usual HBASE_CONF_DIR is $HBASE_HOME/conf, and a file that follows itself changes nothing.
  const auto add = [&](const fs::path& file) {
    if (files.empty() || !fs::equivalent(files.back(), file, error)) files.push_back(file);
  };
  for (const auto& [variable, file] : {std::pair("HBASE_HOME", "conf/hbase-site.xml"),
                                       std::pair("HBASE_CONF_DIR", "hbase-site.xml")}) {
    const char* folder = sources.environment ? std::getenv(variable) : nullptr;
    if (folder == nullptr || *folder == '\0') continue;
    // A folder that we may not look into is an error, for it may hold the file.
    if (fs::exists(fs::path(folder) / file, error) || error) add(fs::path(folder) / file);
  }
  if (!sources.conf_dir.empty()) add(fs::path(sources.conf_dir) / "hbase-site.xml");
  return files;
}

// The engine reads most of its keys only when it meets a table.
void CheckRanges(const Attributes& values) {
  const region::TableSchema schema(
      {.descriptor = {.name = "t", .families = {{.name = "f"}}}, .family_ids = {0}},
      region::Settings(Options{.configuration = values}));
}

// Whether `message` holds `key` other than as a part of a longer one.
bool Names(std::string_view message, std::string_view key) {
  const auto is_word = [&](std::size_t i) {
    return i < message.size() && std::isalnum(static_cast<unsigned char>(message[i])) != 0;
  };
  for (std::size_t at = message.find(key); at != std::string_view::npos;
       at = message.find(key, at + 1)) {
    const std::size_t end = at + key.size();
    const bool goes_on = is_word(end) || (message.substr(end, 1) == "." && is_word(end + 1));
    if ((at == 0 || message[at - 1] == ' ') && !goes_on) return true;
  }
  return false;
}

}  // namespace

Configuration Configuration::Load(const ConfigurationSources& sources) {
  Configuration configuration;
  for (const config::Key& key : config::ObeyedKeys()) {
    Setting& setting = configuration.settings_[std::string(key.name)];
    if (!key.fallback.empty()) setting.definitions.push_back({std::string(key.fallback), kDefault});
  }
  const std::function<void(std::string_view)> warn = sources.warn ? sources.warn : io::LogToStderr;
  for (const std::string& file : FilesOf(sources)) configuration.Read(file, warn);
  for (const auto& [key, value] : sources.overrides) {
    configuration.settings_[std::string(config::Trim(key))].definitions.push_back(
        {value, kOverride});
  }
  configuration.Resolve();
  for (const auto& [key, setting] : configuration.settings_) {
    if (key.starts_with("hblite.") && setting.value && setting.effect == Setting::Effect::kNone) {
      warn(fmt::format("{}: hblite has no key {}", setting.definitions.back().origin,
                       Bytes::ToStringBinary(key)));
    }
  }
  return configuration;
}

void Configuration::Read(const std::string& file,
                         const std::function<void(std::string_view)>& warn) {
  files_.push_back(file);
  for (config::Property& property : config::ReadSiteFile(file)) {
    if (!property.value && !property.is_final) continue;
    Setting& setting = settings_[property.name];
    if (setting.final_at.empty()) {
      if (property.is_final) setting.final_at = property.origin;
      if (property.value) setting.definitions.push_back({*property.value, property.origin});
    } else if (property.value) {
      if (setting.definitions.empty() || setting.definitions.back().value != *property.value) {
        warn(fmt::format("{}: This value of {} is ignored, as {} made the key final",
                         property.origin, Bytes::ToStringBinary(property.name), setting.final_at));
      }
      setting.kept_out.push_back({*property.value, property.origin});
    }
  }
}

// As in Hadoop, a bad value is a fault only for whoever asks for it.
void Configuration::Resolve() {
  config::Variables variables([this](std::string_view key) -> std::optional<std::string_view> {
    const auto found = settings_.find(key);
    if (found == settings_.end() || found->second.definitions.empty()) return std::nullopt;
    return found->second.definitions.back().value;
  });
  for (auto& [name, setting] : settings_) {
    const config::Key* key = config::FindKey(name);
    if (key != nullptr) setting.effect = Setting::Effect::kTakesEffect;
    if (setting.definitions.empty()) continue;
    try {
      setting.value = variables.Expand(name, setting.definitions.back().value);
      if (key != nullptr) setting.read_as = config::ReadAs(key->type, name, *setting.value);
    } catch (const Error& error) {
      setting.problem = error.what();
    }
    if (key != nullptr) continue;
    setting.note =
        config::MissingFeature(name, setting.value.value_or(setting.definitions.back().value));
    if (setting.note.empty()) {
      setting.note = config::NoteOn(name);
    } else {
      setting.effect = Setting::Effect::kUnsupported;
    }
  }
}

Attributes Configuration::Values() const {
  Attributes values;
  for (const auto& [key, setting] : settings_) {
    if (setting.definitions.empty()) continue;
    const std::string& origin = setting.definitions.back().origin;
    const bool is_idle = setting.effect == Setting::Effect::kNone;
    if (origin == kDefault || (is_idle && origin != kOverride)) continue;
    if (setting.problem.empty()) {
      values.emplace(key, setting.read_as.value_or(*setting.value));
    } else if (!is_idle) {
      throw Error(ErrorCode::kDoNotRetry, Locate(setting.problem));
    }
  }
  try {
    CheckRanges(values);
  } catch (const Error& error) {
    throw Error(error.code(), Locate(error.what()));
  }
  return values;
}

std::string Configuration::Locate(std::string_view message) const {
  std::string origins;
  for (const auto& [key, setting] : settings_) {
    if (setting.definitions.empty() || setting.effect == Setting::Effect::kNone) continue;
    const std::string& origin = setting.definitions.back().origin;
    if (origin == kDefault || origin == kOverride) continue;
    // A message may name only the value, if that is a path, a principal or a class.
    const std::string value = setting.read_as.value_or("");
    if (Names(message, key) ||
        (value.find_first_of("/.") != std::string::npos && Names(message, value))) {
      origins += (origins.empty() ? "" : ", ") + origin;
    }
  }
  return origins.empty() ? std::string(message) : fmt::format("{}: {}", origins, message);
}

}  // namespace hblite
