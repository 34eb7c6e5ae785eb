// tests/fuzz/sample.h: a small store with something of everything, the same in every run.
#pragma once

#include <map>
#include <string>

#include "hblite/connection.h"

namespace hblite::fuzz {

inline constexpr const char* kFolder = "store";

// A folder's files, by name.
using Image = std::map<std::string, std::string>;

// The table "t" has the families "f" and "g", and the rows "a" to "z". It was split at "m", so its
// two regions share their files. There is a snapshot "s" of it, and a namespace "n". The image is
// as a crash would leave it, with a log; or as closing would, from before that log's writes.
const Image& CrashedSample();
const Image& ClosedSample();

// Files in memory, a frozen clock, and no work in the background.
Options OptionsOver(const Image& image);

// One write of each kind to "t", which stays in its memstores.
void WriteEachKind(const Connection& store);

}  // namespace hblite::fuzz
