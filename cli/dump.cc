#include "cli/dump.h"

#include <iostream>

#include "cli/verify.h"
#include "hblite/dump.h"

namespace hblite::cli {

int RunDump(const std::string& path, bool layout_only, bool whole_values) {
  DumpOptions options{.cells = !layout_only};
  if (whole_values) options.max_value_bytes = std::string::npos;
  const std::optional<Finding> damage = Dump(path, std::cout, options);
  if (!damage) return 0;
  std::cerr << "hblite: " << damage->ToString() << '\n';
  return kDamageStatus;
}

}  // namespace hblite::cli
