#include "hblite/comparator.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "hblite/bytes.h"
#include "tests/filter/support.h"

namespace hblite::test {
namespace {

using namespace std::string_literals;
using Regex = RegexStringComparator;

// The operators under which `stored OP given` holds.
std::string Holding(const Comparator& given, std::string_view stored) {
  std::string result;
  int op = 0;
  for (const char* name : {"<", "<=", "=", "!=", ">=", ">", "no-op"}) {
    if (given.Accepts(static_cast<CompareOp>(op++), stored)) result += name + " "s;
  }
  return result;
}

constexpr std::string_view kBelow = "< <= != ";
constexpr std::string_view kSame = "<= = >= ";
constexpr std::string_view kAbove = "!= >= > ";

TEST(Comparator, BytesAreUnsigned) {
  EXPECT_EQ(Holding("b", "a"), kBelow);
  EXPECT_EQ(Holding("b", "b"), kSame);
  EXPECT_EQ(Holding("b", "ba"), kAbove);
  EXPECT_EQ(Holding("b", "\x80"), kAbove);
  EXPECT_EQ(Holding(BinaryPrefixComparator("bb"), "b"), kBelow);
  EXPECT_EQ(Holding(BinaryPrefixComparator("bb"), "bbz"), kSame);
  EXPECT_EQ(Holding(BinaryComponentComparator("bb", 1), "zbbz"), kSame);
  EXPECT_EQ(Holding(BinaryComponentComparator("bb", 1), "abc"), kAbove);
  EXPECT_EQ(Holding(BinaryComponentComparator("bb", 9), "zz"), kBelow);
}

TEST(Comparator, WhatIsUnequalCountsAsBelow) {
  using Op = BitComparator::Op;
  EXPECT_EQ(Holding(NullComparator(), ""), kBelow);
  EXPECT_EQ(Holding(BitComparator("\1\2", Op::kAnd), "\2\2"), kSame);
  EXPECT_EQ(Holding(BitComparator("\1\2", Op::kAnd), "\2\1"), kBelow);
  EXPECT_EQ(Holding(BitComparator("\1\2", Op::kOr), "\1"), kBelow);
  EXPECT_EQ(Holding(BitComparator("\0"s, Op::kOr), "\1"), kSame);
  EXPECT_EQ(Holding(BitComparator("\1\2", Op::kXor), "\1\2"), kBelow);
  EXPECT_EQ(Holding(BitComparator("\1\2", Op::kXor), "\1\3"), kSame);
}

TEST(Comparator, LongIsSignedAndNeedsEightBytes) {
  EXPECT_EQ(Holding(LongComparator(1), Bytes::FromLong(-1)), kBelow);
  EXPECT_EQ(Holding(LongComparator(-2), Bytes::FromLong(-2)), kSame);
  EXPECT_EQ(Holding(LongComparator(-2), Bytes::FromLong(-1)), kAbove);
  EXPECT_EQ(MessageOf(ErrorCode::kDoNotRetry, [] { Holding(LongComparator(1), "abc"); }),
            "LongComparator needs 8 bytes but met 3");
}

TEST(Comparator, BigDecimalAgreesWithIntegerArithmetic) {
  std::mt19937 random(1);
  const auto pick = [&](int limit) { return std::uniform_int_distribution(-limit, limit)(random); };
  const auto thousandths = [](int unscaled, int scale) {
    return unscaled * std::llround(std::pow(10, 3 - scale));
  };
  for (int i = 0; i < 20000; ++i) {
    const int limit = i % 2 == 0 ? 20 : 30000;
    const int a = pick(limit), a_scale = pick(3), b = pick(limit), b_scale = pick(3);
    const auto difference = thousandths(a, a_scale) - thousandths(b, b_scale);
    const auto stored = Bytes::FromInt(a_scale) + Bytes::FromShort(static_cast<std::int16_t>(a));
    ASSERT_EQ(Holding(BigDecimalComparator(b, b_scale), stored),
              difference == 0 ? kSame : (difference < 0 ? kBelow : kAbove))
        << a << "e" << -a_scale << " and " << b << "e" << -b_scale;
  }
}

TEST(Comparator, BigDecimalAtItsLimits) {
  const BigDecimalComparator one(1, 0);
  EXPECT_EQ(Holding(one, Bytes::FromInt(INT32_MIN) + "\1"), kAbove);
  EXPECT_EQ(Holding(one, Bytes::FromInt(INT32_MAX) + std::string(1020, '\x7F')), kBelow);
  // 10^20, which needs nine bytes.
  EXPECT_EQ(Holding(one, Bytes::FromInt(20) + "\x05\x6B\xC7\x5E\x2D\x63\x10\0\0"s), kSame);
  EXPECT_EQ(MessageOf(ErrorCode::kDoNotRetry, [&] { Holding(one, std::string(1025, 'a')); }),
            "BigDecimalComparator needs from 5 to 1024 bytes but met 1025");
}

TEST(Comparator, SubstringIgnoresCaseAsJavaDoes) {
  EXPECT_EQ(Holding(SubstringComparator("bC"), "aBcd"), kSame);
  EXPECT_EQ(Holding(SubstringComparator("bd"), "abcd"), kBelow);
  EXPECT_EQ(Holding(SubstringComparator(""), ""), kSame);
  EXPECT_EQ(Holding(SubstringComparator("az"),
                    "\xE2"
                    "AZ\xFF"),
            kSame);
  EXPECT_EQ(Holding(SubstringComparator("1k"), "1\u212A"), kSame);
  EXPECT_EQ(Holding(SubstringComparator("hi"), "Hİ"), kSame);
  EXPECT_EQ(Holding(SubstringComparator("école"), "\xFFL'ÉCOLE"), kSame);
  EXPECT_EQ(Holding(SubstringComparator("\uFFFD"), "a\xFF"), kSame);
  EXPECT_EQ(SubstringComparator("ΣΟΦΟΣ İ").value(), "σοφος i\u0307");
}

struct RegexCase {
  std::string pattern;
  std::string matching;
  std::string not_matching;
  int flags = Regex::kDotAll;
};

// Mostly places where PCRE2 would answer otherwise if it were given the pattern as it is.
const std::vector<RegexCase>& RegexCases() {
  static const std::vector<RegexCase> kCases = {
      {"b+c", "abbcd", "ac"},
      {"^$", "", "a"},
      {"a.b", "a\nb", "ab"},
      {"a.b", "a\vb", "a\u2028b", 0},
      {"a.b", "a\rb", "a\nb", Regex::kUnixLines},
      {"a$", "a\r\n", "a\n\n"},
      {"\r$", "\r", "\r\n"},
      {"(?m)^b$", "a\u0085b\rc", "a\fb"},
      {"(?m)^", "a", ""},
      {"(?i)ké", "Ké", "KÉ"},
      {"(?iu)ké", "\u212AÉ", "ke"},
      {"(?iu)i", "İ", "j"},
      {"(a(?i)b)c", "aBc", "aBC"},
      {"[^a-c]", "D", "B", Regex::kCaseInsensitive},
      {"[a-z&&[^aeiou]]", "b", "a&"},
      {"^[a[0-9]]$", "5", "5]"},
      {"[^a[b]]", "c", "ab"},
      {"[[:alpha:]]", ":", "b"},
      {"[]a]", "]", "b"},
      {"[\\w-.]", "-", ","},
      {"[a b] # no\n c", "bc", " c", Regex::kComments},
      {"a.\\E", "a.\\E", "ab\\E", Regex::kLiteral},
      {"\\Qa.\\E+b", "a..b", "axb"},
      {"\\u00e9\\ud83d\\ude00\\0101\\x42\\cJ", "é😀AB\n", "é"},
      {"\\d", "1", "٣"},
      {"(?U)\\d\\w", "٣é", "٣-"},
      {"\\bé", " é", "aé"},
      {"\\p{Alpha}\\p{IsLu}\\p{IsGreek}", "aÉσ", "éÉσ"},
      {"(a)\\11", "aa1", "a\t"},
      {"(?<x>[ab])\\k<x>", "bb", "ab"},
      {"^a{2}{3}$", "aa", "aaaaaa"},
      {"^\\R{2}$", "\r\n\n", "\r\n"},
      {"^a.b$", "a\xED\xA0\x80"s + "b", "a\xC0\x80"s + "b"},
      {"^\\ufffd$", "\xF0\x9F\x98", "\xF4\x90"},
  };
  return kCases;
}

TEST(Regex, ReadsPatternsAsJavaDoes) {
  for (const RegexCase& test : RegexCases()) {
    const Regex regex(test.pattern, test.flags);
    EXPECT_EQ(Holding(regex, test.matching), kSame) << test.pattern;
    EXPECT_EQ(Holding(regex, test.not_matching), kBelow) << test.pattern;
  }
}

TEST(Regex, DecodesTheCharsetGiven) {
  EXPECT_EQ(Holding(Regex("^é$", 0, "ISO-8859-1"), "\xE9"), kSame);
  EXPECT_EQ(Holding(Regex("^é$", 0, "ISO-8859-1"), "é"), kBelow);
  EXPECT_EQ(Holding(Regex("^\\ufffd{2}$", 0, "US-ASCII"), "é"), kSame);
  EXPECT_TRUE(MessageOf(ErrorCode::kUnsupported, [] {
                return Regex("a", 0, "UTF-16");
              }).starts_with("RegexStringComparator's charset 'UTF-16' is not supported"));
}

TEST(Regex, RefusesWhatJavaRefuses) {
  for (const char* pattern : {"(", ")", "[a", "[b-a]", "*", "a{", "a{,2}", "a{2,1}", "\\", "\\K",
                              "\\8\\k<x>", "(?R)", "(?#a)", "(?P<x>a)", "(*FAIL)", "[\\b]"}) {
    EXPECT_TRUE(MessageOf(ErrorCode::kIllegalArgument, [&] { return Regex(pattern); })
                    .starts_with("Bad regular expression '"s + pattern + "': "))
        << pattern;
  }
}

TEST(Regex, NamesWhatItDoesNotTranslate) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\\p{InGreek}", "\\p{InGreek} is not supported"},
      {"\\X", "\\X is not supported"},
      {"(?c)a", "the flag CANON_EQ is not supported"},
      {"(?i)(a)\\1", "a back reference under (?i) without (?u) is not supported"},
      {std::string(9999, '('), "nesting of more than 64 levels is not supported"},
      {std::string(9999, '['), "nesting of more than 64 levels is not supported"},
      {std::string(99999, 'a'), "a pattern of more than 64 KiB is not supported"}};
  for (const auto& test : cases) {
    const auto message = MessageOf(ErrorCode::kUnsupported, [&] { return Regex(test.first); });
    EXPECT_TRUE(message.ends_with(test.second)) << message;
  }
}

TEST(Regex, GivesUpOnRunawayBacktrackingButNotOnLongValues) {
  const std::string message = MessageOf(
      ErrorCode::kDoNotRetry, [] { Holding(Regex("^(a|aa)+$"), std::string(100, 'a') + "!"); });
  EXPECT_EQ(message, "Regular expression '^(a|aa)+$' gave up on 101 bytes: match limit exceeded");
  EXPECT_EQ(Holding(Regex(".*b[0-9]+$"), std::string(1 << 20, 'a') + "b1"), kSame);
}

TEST(Regex, CountsTheWorkOfAllStartsAndOfLoopsThatNeverGoBack) {
  const std::string runs(1 << 20, 'a');
  for (const char* pattern : {"(a|aa){1,14}[bc]", "a(?=a*+x)|b", "(?:a|c)a*+[bc]"}) {
    const std::string message =
        MessageOf(ErrorCode::kDoNotRetry, [&] { Holding(Regex(pattern), runs + "!b"); });
    EXPECT_TRUE(message.ends_with("match limit exceeded")) << pattern << ": " << message;
  }
}

TEST(Regex, NeverRunsOutOnWorkInProportionToItsValues) {
  const Regex quadratic("(a|b)*[cd]");
  const std::string value(300, 'a');
  for (int i = 0; i < 1500; ++i) ASSERT_EQ(quadratic.Compare(value), -1);
  EXPECT_EQ(quadratic.Compare(value + "!c"), 0);
}

TEST(Regex, MutatedPatternsCompileOrAreRefused) {
  std::mt19937 random(2);
  int compiled = 0;
  int refused = 0;
  for (int i = 0; i < 20000; ++i) {
    const RegexCase& test = RegexCases()[random() % RegexCases().size()];
    const std::string pattern = Mutate(test.pattern, random);
    try {
      ASSERT_LE(Regex(pattern, test.flags).Compare(Mutate(test.matching, random)), 0);
      ++compiled;
    } catch (const Error& error) {
      ASSERT_NE(error.code(), ErrorCode::kDoNotRetry) << pattern;
      ++refused;
    }
  }
  EXPECT_GT(compiled, 2000);
  EXPECT_GT(refused, 2000);
}

}  // namespace
}  // namespace hblite::test
