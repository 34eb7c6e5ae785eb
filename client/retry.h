// client/retry.h: the failures that are worth another try, and how long to go on trying.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "client/settings.h"
#include "hblite/error.h"

namespace hblite::client {

// An Error that may pass. Any other Error is final.
class Failure : public Error {
 public:
  enum class Remedy {
    kRelocate,  // The region or its server may have gone: look it up again.
    kBackOff,   // The server is busy: wait, and ask it again.
    kReopen,    // The server has lost the scanner, or has filled its reply: ask again at once.
  };

  Failure(ErrorCode code, const std::string& message, Remedy remedy = Remedy::kRelocate,
          bool may_have_applied = false)
      : Error(code, message), remedy(remedy), may_have_applied(may_have_applied) {}

  Remedy remedy;
  bool may_have_applied;
};

// Throws the Error or Failure that stands for a Java exception. `may_retry` is the server's word,
// which decides for a class that we do not know.
[[noreturn]] void ThrowJava(std::string_view java_class, std::string_view trace, bool may_retry);

[[noreturn]] void ThrowBadReply(std::string_view fault);

// For a write that must not be repeated: throws kTimeout if it may have applied.
void RefuseToRepeat(const Failure& failure);

// What the parts of one connection share.
struct Context {
  const Settings settings;
  std::atomic<bool> closed = false;

  void ThrowIfClosed() const {
    if (closed.load(std::memory_order_relaxed)) {
      throw Error(ErrorCode::kClosed, "The connection is closed");
    }
  }

  // For a call that is waiting. One that need not wait may finish, so it can tidy up.
  void ThrowIfStopped() const {
    ThrowIfClosed();
    if (interrupted()) throw Error(ErrorCode::kTimeout, "Interrupted while waiting for the server");
  }
  [[nodiscard]] bool interrupted() const { return settings.interrupted && settings.interrupted(); }
};

using Time = std::chrono::steady_clock::time_point;
inline Time Now() { return std::chrono::steady_clock::now(); }

// No wait is longer than this without a call of Context::ThrowIfStopped.
inline constexpr std::chrono::milliseconds kWaitSlice{50};

// The tries and the time that one operation may take.
class Retry {
 public:
  explicit Retry(const Context& context);

  // When a call that starts now must have its answer.
  [[nodiscard]] Time CallDeadline() const;

  // Waits until the next try is due, or throws Error if there is to be none.
  void After(const Failure& failure);

  // Progress was made, so failures count from none again.
  void ForgetFailures() { failures_ = 0; }
  void LimitRetries(std::int64_t retries) { retries_ = std::min(retries_, retries); }

  // Throws kTimeout once the operation's time is up.
  void CheckTime(std::string_view waiting_for) const;

  // Calls `done` at growing intervals until it returns true.
  void Poll(std::string_view waiting_for, const std::function<bool()>& done) const;

  auto Run(const auto& attempt) {
    for (;;) {
      try {
        return attempt();
      } catch (const Failure& failure) {
        After(failure);
      }
    }
  }

 private:
  void Sleep(std::chrono::milliseconds time) const;

  const Context* context_;
  Time end_;
  std::int64_t retries_;
  std::int64_t failures_ = 0;
  bool may_have_applied_ = false;
};

}  // namespace hblite::client
