// hblite/error.h: the one exception that hblite throws.
#pragma once

#include <stdexcept>
#include <string>

namespace hblite {

// Each code in the first group stands for the HBase exception of that name.
enum class ErrorCode {
  kIllegalArgument,
  kDoNotRetry,
  kNoSuchColumnFamily,
  kInvalidFamilyOperation,
  kIncompatibleFilter,
  kRowTooBig,
  kWrongRegion,
  kNotServingRegion,
  kRegionTooBusy,
  kMergeRegion,
  kTableExists,
  kTableNotFound,
  kTableNotEnabled,
  kTableNotDisabled,
  kNamespaceExists,
  kNamespaceNotFound,
  kConstraint,
  kSnapshotExists,
  kSnapshotDoesNotExist,
  kSnapshotCreation,
  kSnapshotTtlExpired,
  kSpaceLimiting,  // The disk budget is used up.

  kUnsupported,     // A feature of HBase that hblite refuses; the message names it.
  kClosed,          // The connection was closed.
  kLocked,          // Another connection holds the folder.
  kNotAStore,       // The folder holds something else.
  kNewerFormat,     // The folder was written by a later hblite.
  kCorruption,      // Stored bytes are damaged or missing.
  kSnapshotNeeded,  // The change feed cannot go on from that position.
  kNoSpace,
  kIo,
  kTimeout,       // A cluster did not answer in time. A write may or may not have applied.
  kAccessDenied,  // A cluster refused the login, or the user's rights.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace hblite
