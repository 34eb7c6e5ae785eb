#include "cli/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "cli/serve/serve.h"
#include "hblite/bytes.h"

namespace hblite::cli {
namespace {

using Effect = Setting::Effect;
using Json = nlohmann::ordered_json;
using Settings = std::map<std::string, Setting, std::less<>>;

struct Group {
  Effect effect;
  const char* name;
  const char* heading;
};

constexpr std::array kGroups{
    Group{Effect::kUnsupported, "unsupported", "Unsupported: `serve` refuses these"},
    Group{Effect::kTakesEffect, "takes effect", "These take effect"},
    Group{Effect::kNone, "none", "These have no effect"}};

// In quotes if its ends could be missed.
std::string Shown(std::string_view text) {
  const std::string escaped = Bytes::ToStringBinary(text);
  return text.empty() || text.front() == ' ' || text.back() == ' ' ? "'" + escaped + "'" : escaped;
}

void Print(const std::string& key, const Setting& setting) {
  if (setting.definitions.empty()) {
    fmt::print("{} is not set\n", Shown(key));
  } else {
    const Definition& holder = setting.definitions.back();
    const std::string& value = setting.value ? *setting.value : holder.value;
    fmt::print("{} = {}  ({})\n", Shown(key), Shown(value), holder.origin);
    if (value != holder.value) fmt::print("    written as {}\n", Shown(holder.value));
    if (setting.read_as && setting.read_as != value) {
      fmt::print("    read as {}\n", Shown(*setting.read_as));
    }
    std::for_each(setting.definitions.rbegin() + 1, setting.definitions.rend(), [](auto& earlier) {
      fmt::print("    overrode {}  ({})\n", Shown(earlier.value), earlier.origin);
    });
  }
  if (!setting.final_at.empty()) fmt::print("    made final  ({})\n", setting.final_at);
  for (const Definition& later : setting.kept_out) {
    fmt::print("    kept out {}  ({})\n", Shown(later.value), later.origin);
  }
  if (!setting.problem.empty()) fmt::print("    bad: {}\n", Shown(setting.problem));
  if (setting.note.empty()) return;
  fmt::print("    {}{}\n", setting.effect == Effect::kUnsupported ? "asks for " : "", setting.note);
}

void PrintText(const Settings& settings) {
  const char* gap = "";
  for (const Group& group : kGroups) {
    bool has_heading = false;
    for (const auto& [key, setting] : settings) {
      if (setting.effect != group.effect) continue;
      if (!std::exchange(has_heading, true)) {
        fmt::print("{}# {}\n", std::exchange(gap, "\n"), group.heading);
      }
      Print(key, setting);
    }
  }
}

Json ToJson(const std::vector<Definition>& definitions) {
  Json list = Json::array();
  for (const auto& [value, origin] : definitions) {
    list.push_back({{"value", value}, {"origin", origin}});
  }
  return list;
}

// A line for each key.
void PrintJson(const Settings& settings) {
  for (const auto& [key, setting] : settings) {
    Json object{{"key", key},
                {"effect", std::ranges::find(kGroups, setting.effect, &Group::effect)->name},
                {"definitions", ToJson(setting.definitions)}};
    if (setting.value) object["value"] = *setting.value;
    if (setting.read_as) object["read_as"] = *setting.read_as;
    if (!setting.final_at.empty()) object["final_at"] = setting.final_at;
    if (!setting.kept_out.empty()) object["kept_out"] = ToJson(setting.kept_out);
    if (!setting.problem.empty()) object["problem"] = setting.problem;
    if (!setting.note.empty()) object["note"] = setting.note;
    fmt::print("{}\n", object.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
}

}  // namespace

void RunConfig(const ConfigOptions& options) {
  const Configuration configuration = Configuration::Load(options.sources);
  Settings chosen;
  for (const std::string& key : options.keys) {
    const auto found = configuration.settings().find(key);
    chosen[key] = found == configuration.settings().end() ? Setting() : found->second;
  }
  (options.json ? PrintJson : PrintText)(chosen.empty() ? configuration.settings() : chosen);
  std::fflush(stdout);
  ServeOptions serve;
  serve.store.configuration = configuration.Values();
  try {
    CheckServe(serve);
  } catch (const Error& error) {
    throw Error(error.code(), "`serve` would not start. " + configuration.Locate(error.what()));
  }
}

}  // namespace hblite::cli
