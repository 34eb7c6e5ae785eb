// cli/serve/init_script.h: `serve --init`.
//
// A script that creates tables cannot run twice on one folder. So a folder remembers the script
// that last ran to its end there, and that script ends quietly at the first thing that exists.
// Any other fails there, as it was cut short or has been edited since.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "hblite/connection.h"

namespace hblite::cli {

// Its calls throw Error, naming the line, unless the script ends well.
class InitScript {
 public:
  // Reads it whole, so that a mistyped name makes no store, and every run is the same.
  InitScript(const std::string& path, const Attributes& configuration, bool store_lasts);

  // Prints on stderr.
  void RunAtStart(const Connection& db) const;

  // Prints nothing.
  void RunAfterReset(const Connection& db) const;

 private:
  void Run(const Connection& db, std::ostream& output) const;

  std::string path_;
  bool epoch_timestamps_;
  bool store_lasts_;
  std::vector<std::string> lines_;
  std::string fingerprint_;
};

}  // namespace hblite::cli
