#include "tests/engine/printing.h"

#include <fmt/core.h>

#include <sstream>

namespace hblite {

std::ostream& operator<<(std::ostream& out, ErrorCode code) {
  switch (code) {
#define HBLITE_NAME(name)  \
  case ErrorCode::k##name: \
    return out << #name
    HBLITE_NAME(IllegalArgument);
    HBLITE_NAME(DoNotRetry);
    HBLITE_NAME(NoSuchColumnFamily);
    HBLITE_NAME(InvalidFamilyOperation);
    HBLITE_NAME(IncompatibleFilter);
    HBLITE_NAME(RowTooBig);
    HBLITE_NAME(WrongRegion);
    HBLITE_NAME(NotServingRegion);
    HBLITE_NAME(RegionTooBusy);
    HBLITE_NAME(MergeRegion);
    HBLITE_NAME(TableExists);
    HBLITE_NAME(TableNotFound);
    HBLITE_NAME(TableNotEnabled);
    HBLITE_NAME(TableNotDisabled);
    HBLITE_NAME(NamespaceExists);
    HBLITE_NAME(NamespaceNotFound);
    HBLITE_NAME(Constraint);
    HBLITE_NAME(SnapshotExists);
    HBLITE_NAME(SnapshotDoesNotExist);
    HBLITE_NAME(SnapshotCreation);
    HBLITE_NAME(SnapshotTtlExpired);
    HBLITE_NAME(SpaceLimiting);
    HBLITE_NAME(Unsupported);
    HBLITE_NAME(Closed);
    HBLITE_NAME(Locked);
    HBLITE_NAME(NotAStore);
    HBLITE_NAME(NewerFormat);
    HBLITE_NAME(Corruption);
    HBLITE_NAME(SnapshotNeeded);
    HBLITE_NAME(NoSpace);
    HBLITE_NAME(Timeout);
    HBLITE_NAME(AccessDenied);
    HBLITE_NAME(Io);
#undef HBLITE_NAME
  }
  return out;
}

namespace test {
namespace {

std::string PrintValue(std::string_view value) {
  if (value.empty()) return "\"\"";
  const bool number = value.size() == 8 && (value[0] < ' ' || value[0] > '~');
  return number ? fmt::format("long:{}", Bytes::ToLong(value)) : Bytes::ToStringBinary(value);
}

}  // namespace

std::string Print(std::span<const Cell> cells, bool raw) {
  std::string text;
  for (const Cell& cell : cells) {
    text += fmt::format("{} {}:{} ts={}", Bytes::ToStringBinary(cell.row), cell.family,
                        Bytes::ToStringBinary(cell.qualifier), cell.timestamp);
    if (raw || cell.is_marker()) text.append(" ").append(NameOf(cell.type));
    if (!cell.is_marker()) text.append(" ").append(PrintValue(cell.value));
    text += '\n';
  }
  return text;
}

std::string Print(const Table& table, const Scan& scan) {
  std::string text;
  for (const Row& row : table.Scan(scan)) text += Print(row.cells(), scan.raw);
  return text;
}

std::optional<ErrorCode> CodeOf(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

std::string ErrorOf(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return (std::ostringstream() << error.code() << ": " << error.what()).str();
  }
  return "no error";
}

}  // namespace test
}  // namespace hblite
