// cli/copy/journal.h: how far an unfinished copy has come, kept in a small store of its own.
#pragma once

#include <optional>
#include <string>

#include "cli/copy/copy.h"
#include "hblite/connection.h"

namespace hblite::cli {

// Of one table.
struct CopyPosition {
  bool created = false;   // By this copy, so that it should hold nothing else.
  std::int64_t pass = 0;  // Those before it are finished.
  std::string row{};      // In this pass, all before it is durable.

  // A cell that the copy wrote. If the destination lacks it, that is no longer the same table.
  std::string witness_row{};
  std::string witness_family{};
  std::string witness_qualifier{};
  std::int64_t witness_timestamp = 0;
};

// There is one for each source, destination and range. Opening it throws kLocked while another
// copy uses it.
class CopyJournal {
 public:
  explicit CopyJournal(const CopyOptions& options);
  CopyJournal(const CopyJournal&) = delete;
  CopyJournal& operator=(const CopyJournal&) = delete;

  // Removes the folder, unless some table is unfinished.
  ~CopyJournal();

  [[nodiscard]] std::optional<CopyPosition> Find(const std::string& table) const;
  void Save(const std::string& table, const CopyPosition& position) const;
  void Erase(const std::string& table) const;

 private:
  const std::string folder_;
  Connection store_;
  const Table positions_;
};

}  // namespace hblite::cli
