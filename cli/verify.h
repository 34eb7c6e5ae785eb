// cli/verify.h: `hblite verify`.
#pragma once

#include <string>

namespace hblite::cli {

inline constexpr int kDamageStatus = 3;

// Both print a report, and throw Error if they cannot do their work. The status is 0 for a sound
// store and for a salvage that lost nothing, and otherwise kDamageStatus.
int RunVerify(const std::string& folder);
int RunSalvage(const std::string& folder, const std::string& new_folder);

}  // namespace hblite::cli
