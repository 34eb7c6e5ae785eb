#include "server/rpc/failure.h"

namespace hblite::server::rpc {
namespace {

bool DeservesLog(const std::exception& failure) {
  if (const auto* java = dynamic_cast<const wire::JavaException*>(&failure)) {
    return java->java_class().name == wire::kUnknownProtocol.name;
  }
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error == nullptr || error->code() >= ErrorCode::kUnsupported;
}

}  // namespace

wire::JavaException Report(const std::exception& failure, const net::Log& log) {
  if (DeservesLog(failure)) log(failure.what());
  return wire::JavaException::From(failure);
}

wire::JavaException ReportForRegion(const std::exception& failure, const net::Log& log) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  if (error != nullptr && (error->code() == ErrorCode::kTableNotFound ||
                           error->code() == ErrorCode::kTableNotEnabled)) {
    return {wire::JavaClassOf(ErrorCode::kNotServingRegion), failure.what()};
  }
  return Report(failure, log);
}

}  // namespace hblite::server::rpc
