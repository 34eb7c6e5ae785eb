// wire/java_exception.h: failures as HBase's clients know them. The class decides what they do
// next.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "hblite/error.h"

namespace hblite::wire {

struct JavaClass {
  std::string_view name;
  bool do_not_retry = true;
};

// Failures of the protocol, for which the engine has no ErrorCode.
inline constexpr JavaClass kBadAuth{"org.apache.hadoop.hbase.ipc.BadAuthException"};
inline constexpr JavaClass kCallQueueTooBig{"org.apache.hadoop.hbase.CallQueueTooBigException",
                                            false};
inline constexpr JavaClass kFatalConnection{"org.apache.hadoop.hbase.ipc.FatalConnectionException"};
inline constexpr JavaClass kLease{"org.apache.hadoop.hbase.regionserver.LeaseException"};
inline constexpr JavaClass kMultiActionResultTooLarge{
    "org.apache.hadoop.hbase.MultiActionResultTooLarge", false};
inline constexpr JavaClass kOutOfOrderScannerNext{
    "org.apache.hadoop.hbase.exceptions.OutOfOrderScannerNextException"};
inline constexpr JavaClass kRequestTooBig{
    "org.apache.hadoop.hbase.exceptions.RequestTooBigException"};
inline constexpr JavaClass kSecurityNotEnabled{
    "org.apache.hadoop.hbase.ipc.SecurityNotEnabledException", false};
inline constexpr JavaClass kUnknownProtocol{
    "org.apache.hadoop.hbase.exceptions.UnknownProtocolException"};
inline constexpr JavaClass kUnknownRegion{"org.apache.hadoop.hbase.UnknownRegionException"};
inline constexpr JavaClass kUnknownScanner{"org.apache.hadoop.hbase.UnknownScannerException"};
inline constexpr JavaClass kUnknownService{"org.apache.hadoop.hbase.ipc.UnknownServiceException"};
inline constexpr JavaClass kUnknownSnapshot{
    "org.apache.hadoop.hbase.snapshot.UnknownSnapshotException"};
inline constexpr JavaClass kUnsupportedCellCodec{
    "org.apache.hadoop.hbase.ipc.UnsupportedCellCodecException"};
inline constexpr JavaClass kUnsupportedCompressionCodec{
    "org.apache.hadoop.hbase.ipc.UnsupportedCompressionCodecException"};
inline constexpr JavaClass kWrongVersion{"org.apache.hadoop.hbase.ipc.WrongVersionException"};

JavaClass JavaClassOf(ErrorCode code);

// For calls that only hblite's own client makes: also tells apart the codes that HBase lacks.
JavaClass OwnClassOf(ErrorCode code);

class JavaException : public std::runtime_error {
 public:
  JavaException(JavaClass java_class, const std::string& message)
      : std::runtime_error(message), java_class_(java_class) {}

  // From a JavaException, an Error or anything else.
  static JavaException From(const std::exception& failure);

  [[nodiscard]] JavaClass java_class() const { return java_class_; }

  // "class: message", which is how a Java stack trace begins.
  [[nodiscard]] std::string Trace() const;

 private:
  JavaClass java_class_;
};

}  // namespace hblite::wire
