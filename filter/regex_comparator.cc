#define PCRE2_CODE_UNIT_WIDTH 8

#include <fmt/core.h>
#include <pcre2.h>

#include <array>
#include <new>

#include "filter/arguments.h"
#include "filter/java_regex.h"
#include "filter/text.h"
#include "hblite/comparator.h"

namespace hblite {
namespace {

// What one attempt at a match may spend.
constexpr std::uint32_t kMatchLimit = 10'000'000;
constexpr std::uint32_t kMemoryLimitKiB = 8 << 10;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// What PCRE2 needs for a match, apart from the pattern.
struct Scratch {
  Scratch() {
    if (!data || !context) throw std::bad_alloc();
    pcre2_set_match_limit(context.get(), kMatchLimit);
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

Owned<pcre2_code> Compile(std::string_view pattern, int flags) {
  const std::string translated = TranslateJavaRegex(pattern, flags);
  int error = 0;
  PCRE2_SIZE offset = 0;
  Owned<pcre2_code> code(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated.c_str()), translated.size(),
                    PCRE2_UTF | PCRE2_DOTALL, &error, &offset, nullptr),
      pcre2_code_free);
  if (!code) {
    throw Error(ErrorCode::kUnsupported, fmt::format("Regular expression '{}' is not supported: {}",
                                                     Excerpt(pattern), MessageOf(error)));
  }
  // Where there is no JIT this fails, and PCRE2 interprets the pattern.
  pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
  return code;
}

}  // namespace

struct RegexStringComparator::Compiled {
  text::Charset charset;
  Owned<pcre2_code> code;
};

RegexStringComparator::RegexStringComparator(std::string_view pattern, int flags,
                                             std::string_view charset)
    : pattern_(pattern),
      flags_(flags),
      charset_(charset),
      compiled_(std::make_shared<const Compiled>(
          Compiled{CharsetNamed(charset), Compile(pattern, flags)})) {}

int RegexStringComparator::Compare(std::string_view stored) const {
  thread_local const Scratch scratch;
  std::string decoded;
  if (stored.empty() || !text::IsAscii(stored)) {  // An empty view may have no address.
    decoded = text::ToUtf8(text::Decode(stored, compiled_->charset));
    stored = decoded;
  }
  const int result =
      pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(stored.data()), stored.size(),
                  0, PCRE2_NO_UTF_CHECK, scratch.data.get(), scratch.context.get());
  if (result >= 0) return 0;
  if (result == PCRE2_ERROR_NOMATCH) return -1;
  throw Error(ErrorCode::kDoNotRetry,
              fmt::format("Regular expression '{}' gave up on {} bytes: {}", Excerpt(pattern_),
                          stored.size(), MessageOf(result)));
}

}  // namespace hblite
