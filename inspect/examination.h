// inspect/examination.h: one pass over a closed store. Verify reports what it finds, and salvage
// builds on it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "hblite/verify.h"
#include "inspect/file_check.h"
#include "inspect/log_check.h"
#include "inspect/manifest_mending.h"
#include "io/folder.h"

namespace hblite::inspect {

// Holds the folder's lock for as long as it lives.
class Examination {
 public:
  explicit Examination(const io::Folder& folder);

  Verification report;
  manifest::Edit manifest;  // Mended.
  std::optional<Mending> mending;

  // Why the manifest may lack changes. Then the files that it does not list are examined too.
  std::optional<Finding> doubt;

  // Those that could be opened.
  std::map<std::uint64_t, CheckedFile> files;
  std::set<std::uint64_t> logs;
  LogCheck log_check{report};

 private:
  void ReadNames();
  void ReadManifestFile();
  void CheckListedFiles();
  void CheckListedLogs();
  void CheckOldLogs();
  void CheckUnlisted();
  void CheckFile(std::uint64_t number, storage::BloomKind bloom);
  bool CheckLog(std::uint64_t number, bool later_one_has_bytes);
  std::optional<FileWindow> Open(const std::string& name);
  void Doubt(std::string why);

  const io::Folder folder_;
  const std::unique_ptr<FolderLock> lock_;
  bool has_manifest_ = false;
  std::uint64_t manifest_bytes_ = 0;
  std::uint64_t numbers_given_out_ = 0;
  std::set<std::uint64_t> unlisted_files_;
  std::set<std::uint64_t> unlisted_logs_;
  std::set<std::string> names_;
  bool lacks_a_file_ = false;
};

}  // namespace hblite::inspect
