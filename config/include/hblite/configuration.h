// hblite/configuration.h: hbase-site.xml, read by Hadoop's rules.
//
//   auto site = hblite::Configuration::Load({.environment = true});
//   auto db = hblite::Connection::Open("data/", {.configuration = site.Values()});
//
// Nothing else in the library reads such a file, or the environment that leads to one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/schema.h"

namespace hblite {

// Each source wins over those above it, and all win over the built-in defaults.
struct ConfigurationSources {
  bool environment = false;  // $HBASE_HOME/conf, then $HBASE_CONF_DIR. Either may lack the file.
  std::string conf_dir{};    // A folder that must hold hbase-site.xml.
  Attributes overrides{};    // As with -D: these win even over a final value.

  // Told of each value that a final one keeps out. The default is stderr.
  std::function<void(std::string_view)> warn{};
};

struct Definition {
  std::string value;   // As written.
  std::string origin;  // "FILE:LINE", "-D" or "default".
};

struct Setting {
  enum class Effect : std::uint8_t { kUnsupported, kTakesEffect, kNone };

  std::vector<Definition> definitions{};  // The last holds, and overrode the others.
  std::string final_at{};                 // The origin that made the key final, if any did.
  std::vector<Definition> kept_out{};     // By that.

  // With variables replaced, as Hadoop's `get` gives it. Empty if it has no definition, or if the
  // variables never end.
  std::optional<std::string> value{};
  std::optional<std::string> read_as{};  // For a key that hblite knows: "30000" for " 30s".
  std::string problem{};                 // Why one of those two is empty though it is defined.
  Effect effect = Effect::kNone;
  std::string note{};  // What is unsupported, or what decides in place of this key.
};

class Configuration {
 public:
  // Throws kDoNotRetry, naming file and line, for a file that is malformed, missing or past a
  // limit, and kUnsupported for one that includes anything but files.
  static Configuration Load(const ConfigurationSources& sources);

  // For Options::configuration: what the files set of the keys that hblite knows, and every
  // override, with sizes and times as plain numbers. Throws for a bad value, naming file and line.
  [[nodiscard]] Attributes Values() const;

  // Every key that was set, and those that take effect unset.
  [[nodiscard]] const std::map<std::string, Setting, std::less<>>& settings() const {
    return settings_;
  }

  // Those that were read, in order, without what they include.
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }

  // Puts before an error's message the file and line of each key that it names.
  [[nodiscard]] std::string Locate(std::string_view message) const;

 private:
  void Read(const std::string& file, const std::function<void(std::string_view)>& warn);
  void Resolve();

  std::map<std::string, Setting, std::less<>> settings_;
  std::vector<std::string> files_;
};

}  // namespace hblite
