// config/keys.h: the configuration keys that hblite obeys, and those that ask for what it lacks.
//
// Whoever obeys a key checks its range and applies its default. `scripts/test configuration` fails
// if the source reads a key that is not listed here.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/values.h"
#include "hblite/schema.h"

namespace hblite::config {

struct Key {
  std::string_view name;
  Type type;
  std::string_view fallback{};  // Empty if there is none, or if it follows from other settings.
};

std::span<const Key> ObeyedKeys();

// Null if hblite does not obey it.
const Key* FindKey(std::string_view name);

// What the value asks for that hblite lacks, such as "access control". Empty if nothing.
std::string MissingFeature(std::string_view key, std::string_view value);

// A sentence for each key that asks for what hblite lacks.
std::vector<std::string> Unsupported(const Attributes& configuration);

// For a key that has no effect though it may seem to: what decides instead. Empty for the rest.
std::string_view NoteOn(std::string_view key);

}  // namespace hblite::config
