#include "client/retry.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "hblite/bytes.h"
#include "wire/java_exception.h"

namespace hblite::client {
namespace {

using std::chrono::milliseconds;
using Remedy = Failure::Remedy;

struct PassingClass {
  std::string_view name;
  Remedy remedy;
  ErrorCode code = ErrorCode::kTimeout;
  bool may_have_applied = false;
};

constexpr auto kPassingClasses = std::to_array<PassingClass>({
    {"NotServingRegionException", Remedy::kRelocate, ErrorCode::kNotServingRegion},
    {"RegionMovedException", Remedy::kRelocate, ErrorCode::kNotServingRegion},
    {"RegionOpeningException", Remedy::kRelocate, ErrorCode::kNotServingRegion},
    {"WrongRegionException", Remedy::kRelocate, ErrorCode::kWrongRegion},
    {"ServerNotRunningYetException", Remedy::kRelocate},
    {"MasterNotRunningException", Remedy::kRelocate},
    {"PleaseHoldException", Remedy::kRelocate},
    {"RegionTooBusyException", Remedy::kBackOff, ErrorCode::kRegionTooBusy},
    {"CallQueueTooBigException", Remedy::kBackOff, ErrorCode::kRegionTooBusy},
    {"CallDroppedException", Remedy::kBackOff, ErrorCode::kRegionTooBusy},
    {"RpcThrottlingException", Remedy::kBackOff, ErrorCode::kRegionTooBusy},
    {"MultiActionResultTooLarge", Remedy::kReopen},
    {"UnknownScannerException", Remedy::kReopen},
    {"OutOfOrderScannerNextException", Remedy::kReopen},
    {"ScannerResetException", Remedy::kReopen},
    {"LeaseException", Remedy::kReopen},
    {"RegionServerStoppedException", Remedy::kRelocate, ErrorCode::kTimeout, true},
    {"RegionServerAbortedException", Remedy::kRelocate, ErrorCode::kTimeout, true},
    {"MasterStoppedException", Remedy::kRelocate, ErrorCode::kTimeout, true},
    {"WALClosedException", Remedy::kRelocate, ErrorCode::kTimeout, true},
    {"DamagedWALException", Remedy::kRelocate, ErrorCode::kTimeout, true},
    {"WALSyncTimeoutIOException", Remedy::kRelocate, ErrorCode::kTimeout, true},
    {"TimeoutIOException", Remedy::kRelocate, ErrorCode::kTimeout, true},
    {"InterruptedIOException", Remedy::kRelocate, ErrorCode::kTimeout, true},
    {"IOException", Remedy::kRelocate, ErrorCode::kIo, true},
});

// Those that JavaClassOf does not give. HBase wraps the first three in an IOException, which Java's
// client retries for minutes.
constexpr auto kFinalClasses = std::to_array<std::pair<std::string_view, ErrorCode>>({
    {"IllegalArgumentException", ErrorCode::kIllegalArgument},
    {"IncompatibleFilterException", ErrorCode::kIncompatibleFilter},
    {"UnsupportedOperationException", ErrorCode::kUnsupported},
    {"UnknownProtocolException", ErrorCode::kUnsupported},
    {"UnknownRegionException", ErrorCode::kNotServingRegion},
    {"UnknownSnapshotException", ErrorCode::kSnapshotDoesNotExist},
    {"TableStateManager$TableStateNotFoundException", ErrorCode::kTableNotFound},
    {"CorruptHFileException", ErrorCode::kCorruption},
    {"BadAuthException", ErrorCode::kAccessDenied},
});

std::string_view ShortName(std::string_view java_class) {
  return java_class.substr(java_class.rfind('.') + 1);
}

std::optional<ErrorCode> FinalCodeOf(std::string_view java_class) {
  for (const auto& [name, code] : kFinalClasses) {
    if (name == ShortName(java_class)) return code;
  }
  if (java_class == wire::JavaClassOf(ErrorCode::kDoNotRetry).name) return std::nullopt;
  for (int i = 0; i <= static_cast<int>(ErrorCode::kAccessDenied); ++i) {
    const auto code = static_cast<ErrorCode>(i);
    if (wire::OwnClassOf(code).name == java_class) return code;
  }
  return std::nullopt;
}

// The class that a trace gives as its first cause.
std::string_view CauseIn(std::string_view trace) {
  constexpr std::string_view kMark = "\nCaused by: ";
  if (const std::size_t mark = trace.find(kMark); mark != std::string_view::npos) {
    trace.remove_prefix(mark + kMark.size());
  } else {
    // For a call that it lacks, HBase sends no trace, but this and then "HOST; CLASS: CALL".
    const std::size_t end = trace.find("; ", trace.find("is unable to read call parameter"));
    if (end == std::string_view::npos) return {};
    trace.remove_prefix(end + 2);
  }
  return trace.substr(0, trace.find_first_of(":\n"));
}

// The first line of a trace, made safe for a terminal. Its backslashes are HBase's own escapes.
std::string MessageOf(std::string_view java_class, std::string_view trace) {
  constexpr std::size_t kMaxBytes = 1000;
  while (!java_class.empty() && trace.starts_with(java_class)) {
    trace.remove_prefix(std::min(trace.size(), java_class.size() + 2));
  }
  std::string message = Bytes::ToStringBinary(ShortName(java_class).substr(0, kMaxBytes)) + ": ";
  for (const char c : trace.substr(0, std::min(kMaxBytes, trace.find('\n')))) {
    message += c == '\\' ? "\\" : Bytes::ToStringBinary({&c, 1});
  }
  return message;
}

}  // namespace

void ThrowJava(std::string_view java_class, std::string_view trace, bool may_retry) {
  const std::string message = MessageOf(java_class, trace);
  const std::string_view name = ShortName(java_class);
  if (name == "IOException" || name == "HBaseIOException" || name == "DoNotRetryIOException") {
    const std::optional<ErrorCode> cause = FinalCodeOf(CauseIn(trace));
    if (cause && wire::JavaClassOf(*cause).do_not_retry) throw Error(*cause, message);
  }
  for (const PassingClass& known : kPassingClasses) {
    if (known.name != name) continue;
    throw Failure(known.code, message, known.remedy, known.may_have_applied);
  }
  if (const std::optional<ErrorCode> code = FinalCodeOf(java_class)) throw Error(*code, message);
  if (may_retry) throw Failure(ErrorCode::kIo, message, Remedy::kRelocate, true);
  throw Error(ErrorCode::kDoNotRetry, message);
}

void ThrowBadReply(std::string_view fault) {
  throw Error(ErrorCode::kIo, fmt::format("The server's reply is not valid: {}", fault));
}

void RefuseToRepeat(const Failure& failure) {
  if (!failure.may_have_applied) return;
  throw Error(ErrorCode::kTimeout,
              fmt::format("The write may or may not have applied, and is not safe to repeat. {}",
                          failure.what()));
}

Retry::Retry(const Context& context)
    : context_(&context),
      end_(Now() + context.settings.operation_timeout),
      retries_(context.settings.retries) {
  context.ThrowIfClosed();
}

Time Retry::CallDeadline() const { return std::min(end_, Now() + context_->settings.rpc_timeout); }

void Retry::After(const Failure& failure) {
  constexpr std::array kPauses = {1, 2, 3, 5, 10, 20, 40, 100, 100, 100, 100, 200};  // HBase's.
  context_->ThrowIfStopped();
  may_have_applied_ = may_have_applied_ || failure.may_have_applied;
  milliseconds pause =
      context_->settings.pause * kPauses.at(std::min<std::size_t>(failures_, kPauses.size() - 1));
  // A region that has moved is most often open again by now.
  if (failures_ == 0 && failure.remedy != Remedy::kBackOff) pause = {};
  // So that the clients that failed together do not come back together.
  pause += pause * (std::random_device()() % 100) / 1000;

  const bool out_of_time = pause >= std::chrono::floor<milliseconds>(end_ - Now());
  if (++failures_ > retries_ || out_of_time) {
    throw Error(
        may_have_applied_ && failure.code() != ErrorCode::kIo ? ErrorCode::kTimeout
                                                              : failure.code(),
        fmt::format(
            "{} (tried {} time{}; see {})", failure.what(), failures_, failures_ == 1 ? "" : "s",
            out_of_time ? "hbase.client.operation.timeout" : "hbase.client.retries.number"));
  }
  Sleep(pause);
}

void Retry::CheckTime(std::string_view waiting_for) const {
  if (Now() < end_) return;
  throw Error(
      ErrorCode::kTimeout,
      fmt::format("Waited too long for {}; see hbase.client.operation.timeout", waiting_for));
}

void Retry::Poll(std::string_view waiting_for, const std::function<bool()>& done) const {
  for (milliseconds pause(4); !done(); pause = std::min(pause * 3 / 2, milliseconds(500))) {
    CheckTime(waiting_for);
    Sleep(pause);
  }
}

void Retry::Sleep(milliseconds time) const {
  for (const Time end = Now() + time; Now() < end; context_->ThrowIfStopped()) {
    std::this_thread::sleep_until(std::min(end, Now() + kWaitSlice));
  }
}

}  // namespace hblite::client
