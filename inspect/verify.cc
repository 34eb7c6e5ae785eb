#include "hblite/verify.h"

#include <fmt/core.h>

#include <utility>

#include "hblite/bytes.h"
#include "inspect/examination.h"
#include "inspect/words.h"

namespace hblite {

std::string Finding::ToString() const {
  return fmt::format("{} at offset {}: {}", file, offset, what);
}

std::string Loss::ToString() const {
  if (table.empty()) return fmt::format("any table or snapshot, and its schema ({})", cause);
  return fmt::format("{}table {}, family {}, {} ({})",
                     snapshot.empty() ? "" : "snapshot " + Bytes::ToStringBinary(snapshot) + " of ",
                     Bytes::ToStringBinary(table), Bytes::ToStringBinary(family),
                     inspect::RowsText(start_row, end_row), cause);
}

Verification Verify(const std::string& folder, std::shared_ptr<FileSystem> file_system) {
  if (!file_system) file_system = NewPosixFileSystem();
  inspect::Examination examination(io::Folder(*file_system, folder));
  return std::move(examination.report);
}

}  // namespace hblite
