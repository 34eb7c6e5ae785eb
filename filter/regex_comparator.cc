// PCRE2's own limit starts afresh at each position in a value, and does not count the characters
// that a loop runs over. So a match is first tried under a limit low enough to bound all that. The
// few that outgrow it run again in a form of the pattern that reports each step, and those steps
// come out of an allowance that lasts as long as the comparator.
#define PCRE2_CODE_UNIT_WIDTH 8

#include <fmt/core.h>
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "filter/arguments.h"
#include "filter/java_regex.h"
#include "filter/text.h"
#include "filter/utf8.h"
#include "hblite/comparator.h"

namespace hblite {
namespace {

constexpr std::int64_t kAllowedSteps = 100'000'000;
constexpr std::int64_t kStepsEarnedPerByte = 1000;
constexpr std::int64_t kStepsLentPerByte = 20;  // So that a long value can be read at all.
constexpr std::size_t kBytesPerStep = 16;
constexpr std::size_t kMostUncountedBytes = 1 << 28;
constexpr std::uint32_t kMemoryLimitKiB = 8 << 10;

// For all patterns in the process. Twenty bytes of one can compile to a megabyte.
constexpr std::size_t kMaxCompiledBytes = 256 << 20;
std::atomic<std::size_t> compiled_bytes = 0;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// What PCRE2 needs for a match, apart from the pattern.
struct Scratch {
  Scratch() {
    if (!data || !context) throw std::bad_alloc();
    pcre2_set_heap_limit(context.get(), kMemoryLimitKiB);
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
  }

  Owned<pcre2_match_data> data{pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  Owned<pcre2_match_context> context{pcre2_match_context_create(nullptr), pcre2_match_context_free};
  Owned<pcre2_jit_stack> stack{pcre2_jit_stack_create(32 << 10, kMemoryLimitKiB << 10, nullptr),
                               pcre2_jit_stack_free};
};

std::string MessageOf(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

text::Charset CharsetNamed(std::string_view name) {
  if (name == "UTF-8") return text::Charset::kUtf8;
  if (name == "ISO-8859-1") return text::Charset::kLatin1;
  if (name == "US-ASCII") return text::Charset::kAscii;
  throw Error(ErrorCode::kUnsupported,
              fmt::format("RegexStringComparator's charset '{}' is not supported; UTF-8, "
                          "ISO-8859-1 and US-ASCII are",
                          Excerpt(name)));
}

// The steps that a match may still take.
struct Meter {
  static int Count(pcre2_callout_block* callout, void* self) {
    Meter& meter = *static_cast<Meter*>(self);
    if (meter.start != callout->start_match) meter.position = meter.start = callout->start_match;
    const std::size_t to = callout->current_position;
    const std::size_t from = std::exchange(meter.position, to);
    meter.steps -=
        static_cast<std::int64_t>(1 + (to > from ? to - from : from - to) / kBytesPerStep);
    return meter.steps < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
  }

  std::int64_t steps;
  std::size_t start = 0;
  std::size_t position = 0;
};

class Program {
 public:
  Program(std::string_view pattern, int flags, bool metered) {
    const std::string translated = TranslateJavaRegex(pattern, flags, metered);
    int error = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated.c_str()), translated.size(),
                              PCRE2_UTF | PCRE2_DOTALL, &error, &offset, nullptr));
    if (!code_) {
      throw Error(ErrorCode::kUnsupported,
                  fmt::format("Regular expression '{}' is not supported: {}", Excerpt(pattern),
                              MessageOf(error)));
    }
    // Where there is no JIT this fails, and PCRE2 interprets the pattern.
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
    anchored_ = (Info<std::uint32_t>(PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED) != 0;
    bytes_ = Info<std::size_t>(PCRE2_INFO_SIZE) + Info<std::size_t>(PCRE2_INFO_JITSIZE);
    if ((compiled_bytes += bytes_) > kMaxCompiledBytes) {
      compiled_bytes -= bytes_;
      throw Error(ErrorCode::kDoNotRetry,
                  fmt::format("The regular expressions in use would take over {} MiB",
                              kMaxCompiledBytes >> 20));
    }
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { compiled_bytes -= bytes_; }

  // Gives PCRE2_ERROR_MATCHLIMIT unless the work is small beside the text.
  [[nodiscard]] int TryMatch(std::string_view text) const {
    const std::size_t size = text.size() + 1;
    const std::size_t steps = std::min(size * kStepsEarnedPerByte, kMostUncountedBytes / size);
    const auto from_each_start = static_cast<std::uint32_t>(anchored_ ? steps : steps / size);
    return from_each_start == 0 ? PCRE2_ERROR_MATCHLIMIT : Match(text, from_each_start, nullptr);
  }

  int Match(std::string_view text, std::uint32_t limit, Meter* meter) const {
    thread_local const Scratch scratch;
    pcre2_set_match_limit(scratch.context.get(), limit);
    pcre2_set_callout(scratch.context.get(), Meter::Count, meter);
    return pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0,
                       PCRE2_NO_UTF_CHECK, scratch.data.get(), scratch.context.get());
  }

 private:
  template <typename Value>
  [[nodiscard]] Value Info(std::uint32_t what) const {
    Value value = 0;
    pcre2_pattern_info(code_.get(), what, &value);
    return value;
  }

  Owned<pcre2_code> code_{nullptr, pcre2_code_free};
  std::size_t bytes_ = 0;
  bool anchored_ = false;
};

}  // namespace

struct RegexStringComparator::Compiled {
  Compiled(std::string_view pattern, int flags, std::string_view charset_name)
      : charset(CharsetNamed(charset_name)), plain(pattern, flags, /*metered=*/false) {}

  // Threads that share a comparator may miss some of each other's steps.
  int MeteredMatch(std::string_view pattern, int flags, std::string_view text) const {
    std::unique_lock lock(mutex);
    if (!metered) metered.emplace(pattern, flags, /*metered=*/true);
    const std::int64_t lent = std::ssize(text) * kStepsLentPerByte;
    Meter meter{std::min(kAllowedSteps, allowance + std::ssize(text) * kStepsEarnedPerByte) + lent};
    lock.unlock();
    const int result =
        metered->Match(text, 2 * kAllowedSteps + std::min(lent, 10 * kAllowedSteps), &meter);
    lock.lock();
    allowance = meter.steps < 0
                    ? kAllowedSteps
                    : std::max<std::int64_t>(0, meter.steps - lent);  // A failure ends its read.
    return result;
  }

  const text::Charset charset;
  const Program plain;

  mutable std::mutex mutex;
  mutable std::optional<Program> metered;
  mutable std::int64_t allowance = kAllowedSteps;
};

RegexStringComparator::RegexStringComparator(std::string_view pattern, int flags,
                                             std::string_view charset)
    : pattern_(pattern),
      flags_(flags),
      charset_(charset),
      compiled_(std::make_shared<const Compiled>(pattern, flags, charset)) {}

int RegexStringComparator::Compare(std::string_view stored) const {
  std::string decoded;
  const bool is_plain =
      text::IsAscii(stored) || (compiled_->charset == text::Charset::kUtf8 && text::IsUtf8(stored));
  if (stored.empty() || !is_plain) {  // An empty view may have no address.
    decoded = text::ToUtf8(text::Decode(stored, compiled_->charset));
    stored = decoded;
  }
  int result = compiled_->plain.TryMatch(stored);
  if (result == PCRE2_ERROR_MATCHLIMIT) result = compiled_->MeteredMatch(pattern_, flags_, stored);
  if (result >= 0) return 0;
  if (result == PCRE2_ERROR_NOMATCH) return -1;
  throw Error(ErrorCode::kDoNotRetry,
              fmt::format("Regular expression '{}' gave up on {} bytes: {}", Excerpt(pattern_),
                          stored.size(), MessageOf(result)));
}

}  // namespace hblite
