#include "wire/java_exception.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace hblite::wire {

JavaClass JavaClassOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kNoSuchColumnFamily:
      return {"org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException"};
    case ErrorCode::kInvalidFamilyOperation:
      return {"org.apache.hadoop.hbase.InvalidFamilyOperationException"};
    case ErrorCode::kRowTooBig:
      return {"org.apache.hadoop.hbase.regionserver.RowTooBigException"};
    case ErrorCode::kWrongRegion:
      return {"org.apache.hadoop.hbase.regionserver.WrongRegionException", false};
    case ErrorCode::kNotServingRegion:
      return {"org.apache.hadoop.hbase.NotServingRegionException", false};
    case ErrorCode::kRegionTooBusy:
      return {"org.apache.hadoop.hbase.RegionTooBusyException", false};
    case ErrorCode::kMergeRegion:
      return {"org.apache.hadoop.hbase.exceptions.MergeRegionException"};
    case ErrorCode::kTableExists:
      return {"org.apache.hadoop.hbase.TableExistsException"};
    case ErrorCode::kTableNotFound:
      return {"org.apache.hadoop.hbase.TableNotFoundException"};
    case ErrorCode::kTableNotEnabled:
      return {"org.apache.hadoop.hbase.TableNotEnabledException"};
    case ErrorCode::kTableNotDisabled:
      return {"org.apache.hadoop.hbase.TableNotDisabledException"};
    case ErrorCode::kNamespaceExists:
      return {"org.apache.hadoop.hbase.NamespaceExistException"};
    case ErrorCode::kNamespaceNotFound:
      return {"org.apache.hadoop.hbase.NamespaceNotFoundException"};
    case ErrorCode::kConstraint:
      return {"org.apache.hadoop.hbase.constraint.ConstraintException"};
    case ErrorCode::kSnapshotExists:
      return {"org.apache.hadoop.hbase.snapshot.SnapshotExistsException"};
    case ErrorCode::kSnapshotDoesNotExist:
      return {"org.apache.hadoop.hbase.snapshot.SnapshotDoesNotExistException"};
    case ErrorCode::kSnapshotCreation:
      return {"org.apache.hadoop.hbase.snapshot.SnapshotCreationException"};
    case ErrorCode::kSnapshotTtlExpired:
      return {"org.apache.hadoop.hbase.snapshot.SnapshotTTLExpiredException"};
    case ErrorCode::kSpaceLimiting:
      return {"org.apache.hadoop.hbase.quotas.SpaceLimitingException"};
    case ErrorCode::kAccessDenied:
      return {"org.apache.hadoop.hbase.security.AccessDeniedException"};
    case ErrorCode::kClosed:
      return {"org.apache.hadoop.hbase.regionserver.RegionServerStoppedException", false};
    // HBase wraps the first two in a plain IOException, and for a failed disk hopes that another
    // server will take over. Either way the client would retry for minutes, and here in vain.
    case ErrorCode::kIllegalArgument:
    case ErrorCode::kIncompatibleFilter:
    case ErrorCode::kCorruption:
    case ErrorCode::kNoSpace:
    case ErrorCode::kIo:
    case ErrorCode::kTimeout:
    case ErrorCode::kDoNotRetry:
    case ErrorCode::kUnsupported:
    case ErrorCode::kLocked:
    case ErrorCode::kNotAStore:
    case ErrorCode::kNewerFormat:
    case ErrorCode::kSnapshotNeeded:
      break;
  }
  return {"org.apache.hadoop.hbase.DoNotRetryIOException"};
}

JavaClass OwnClassOf(ErrorCode code) {
  static constexpr auto kOwnClasses = std::to_array<std::pair<ErrorCode, std::string_view>>({
      {ErrorCode::kIllegalArgument, "hblite.IllegalArgument"},
      {ErrorCode::kUnsupported, "hblite.Unsupported"},
      {ErrorCode::kNewerFormat, "hblite.NewerFormat"},
      {ErrorCode::kCorruption, "hblite.Corruption"},
      {ErrorCode::kSnapshotNeeded, "hblite.SnapshotNeeded"},
      {ErrorCode::kNoSpace, "hblite.NoSpace"},
      {ErrorCode::kIo, "hblite.Io"},
      {ErrorCode::kTimeout, "hblite.Timeout"},
  });
  for (const auto& [own, name] : kOwnClasses) {
    if (own == code) return {name};
  }
  return JavaClassOf(code);
}

JavaException JavaException::From(const std::exception& failure) {
  if (const auto* java = dynamic_cast<const JavaException*>(&failure)) return *java;
  const auto* error = dynamic_cast<const Error*>(&failure);
  return {JavaClassOf(error != nullptr ? error->code() : ErrorCode::kDoNotRetry), failure.what()};
}

std::string JavaException::Trace() const { return fmt::format("{}: {}", java_class_.name, what()); }

}  // namespace hblite::wire
