// What the filter language cannot say, and the language's errors. The rest is in
// tests/scripts/filters.
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "hblite/connection.h"
#include "hblite/filter_language.h"
#include "hblite/filters.h"
#include "tests/filter/support.h"

namespace hblite::test {
namespace {

using namespace std::string_literals;
using Range = MultiRowRangeFilter::Range;
using Keys = std::vector<std::string>;

// Includes every cell, and counts those that it is shown.
class CountingFilter final : public Filter {
 public:
  explicit CountingFilter(int& cells) : cells_(cells) {}
  [[nodiscard]] std::unique_ptr<Filter> Clone() const override {
    return std::make_unique<CountingFilter>(cells_);
  }
  Code FilterCell(const Cell& /*cell*/) override {
    ++cells_;
    return Code::kInclude;
  }

 private:
  int& cells_;
};

class Filters : public testing::Test {
 protected:
  Filters() { db_.admin().CreateTable({.name = "t", .families = {{.name = "f"}, {.name = "g"}}}); }

  void Load(const Keys& rows, std::string_view family = "f", std::string_view qualifier = "q") {
    for (const std::string& row : rows) db_.table("t").Put(Put(row).Add(family, qualifier, "v"));
  }

  // Ascending, whichever way the scan goes.
  Keys Rows(const Filter& filter, bool reversed = false) {
    Keys keys;
    for (const Row& row : db_.table("t").Scan(Scan().WithFilter(filter).Reversed(reversed))) {
      keys.emplace_back(row.key());
    }
    if (reversed) std::reverse(keys.begin(), keys.end());
    return keys;
  }

  std::string Qualifiers(const Filter& filter) {
    std::string qualifiers;
    for (const Cell& cell : db_.table("t").Get(Get("r").WithFilter(filter))) {
      qualifiers += cell.qualifier;
    }
    return qualifiers;
  }

  Connection db_ = Connection::OpenInMemory();
};

// Seeks go wrong at the ends of a byte's range, and where its sign changes.
class Seeks : public Filters {
 protected:
  Seeks() {
    for (int i = 0; i < 120; ++i) rows_.push_back(Key(3 + random_() % 2));
    std::sort(rows_.begin(), rows_.end());
    rows_.erase(std::unique(rows_.begin(), rows_.end()), rows_.end());
    Load(rows_);
    db_.admin().Flush("t");
    Load(rows_, "g");
  }

  std::string Key(std::size_t size) {
    std::string key(size, 0);
    for (char& byte : key) byte = "\x00\x01\x7F\x80\xFF"[random_() % 5];
    return key;
  }

  void ExpectRows(const Filter& filter, const std::function<bool(const std::string&)>& wanted) {
    Keys expected;
    std::copy_if(rows_.begin(), rows_.end(), std::back_inserter(expected), wanted);
    ASSERT_EQ(Rows(filter), expected);
    ASSERT_EQ(Rows(filter, true), expected);
    rows_seen_ += expected.size();
  }

  void TearDown() override { EXPECT_GT(rows_seen_, 1000U); }

  std::mt19937 random_{4};
  Keys rows_;
  std::size_t rows_seen_ = 0;
};

TEST_F(Seeks, PrefixLosesNoRow) {
  for (int i = 0; i < 300 && !HasFailure(); ++i) {
    const std::string a = Key(random_() % 5);
    const std::string b = Key(1 + random_() % 3);
    ExpectRows(PrefixFilter(a), [&](auto& row) { return row.starts_with(a); });
    ExpectRows(AnyOf(PrefixFilter(a), PrefixFilter(b)),
               [&](auto& row) { return row.starts_with(a) || row.starts_with(b); });
    ExpectRows(MultiRowRangeFilter::OfPrefixes({a, b}),
               [&](auto& row) { return row.starts_with(a) || row.starts_with(b); });
  }
}

TEST_F(Seeks, MultiRowRangeLosesNoRow) {
  for (int i = 0; i < 1000 && !HasFailure(); ++i) {
    std::vector<Range> ranges(1 + random_() % 4);
    for (Range& range : ranges) {
      const auto bound = [&] { return random_() % 8 == 0 ? "" : rows_[random_() % 12 * 7]; };
      range = {bound(), random_() % 2 == 0, bound(), random_() % 2 == 0};
      if (!range.stop.empty() && range.stop < range.start) std::swap(range.start, range.stop);
      if (range.stop == range.start) range.include_stop = true;
    }
    ExpectRows(MultiRowRangeFilter(ranges), [&](auto& row) {
      return std::any_of(ranges.begin(), ranges.end(), [&](const Range& r) {
        return (row > r.start || (row == r.start && r.include_start)) &&
               (r.stop.empty() || row < r.stop || (row == r.stop && r.include_stop));
      });
    });
  }
}

TEST_F(Seeks, FuzzyRowLosesNoRow) {
  for (int i = 0; i < 1000 && !HasFailure(); ++i) {
    Keys patterns(1 + random_() % 3);
    for (std::string& pattern : patterns) {
      pattern = Key(1 + random_() % 3);
      for (char& byte : pattern) byte = random_() % 3 == 0 ? '?' : byte;
    }
    ExpectRows(FuzzyRowFilter::OfPatterns(patterns), [&](auto& row) {
      return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
        return std::equal(pattern.begin(), pattern.end(), row.begin(),
                          [](char given, char stored) { return given == '?' || given == stored; });
      });
    });
  }
}

TEST_F(Filters, SeekingFiltersReadLittleMoreThanTheyReturn) {
  Keys rows;
  for (int i = 1000; i < 2000; ++i) rows.push_back(std::to_string(i));
  Load(rows);
  for (const bool reversed : {false, true}) {
    const auto cells_read = [&](const Filter& filter) {
      int cells = 0;
      EXPECT_EQ(Rows(AllOf(CountingFilter(cells), filter), reversed).size(), 10U);
      return cells;
    };
    EXPECT_LE(cells_read(PrefixFilter("155")), 12);
    EXPECT_LE(cells_read(MultiRowRangeFilter({{"1200", true, "1205"}, {"1800", true, "1805"}})),
              16);
    EXPECT_LE(cells_read(FuzzyRowFilter::OfPatterns({"1?55"})), 32);
  }
}

TEST_F(Filters, ColumnFiltersThatTheLanguageLacks) {
  for (const char* qualifier : {"a", "b", "c", "d"}) Load({"r"}, "f", qualifier);
  Load({"r"}, "g", "a");
  EXPECT_EQ(Qualifiers(FirstKeyValueMatchingQualifiersFilter({"z", "b"})), "ab");
  EXPECT_EQ(Qualifiers(ColumnPaginationFilter(2, "bb")), "cd");
  EXPECT_EQ(Qualifiers(ColumnPaginationFilter(3, "d")), "da");
  EXPECT_EQ(Qualifiers(ColumnRangeFilter(std::nullopt, true, "", true)), "");
}

TEST_F(Filters, TimestampsSeeksToTheSameVersions) {
  db_.admin().CreateTable({.name = "v", .families = {{.name = "f", .max_versions = 100}}});
  for (int ts = 1; ts <= 100; ++ts) db_.table("v").Put(Put("r").Add("f", "q", ts, "v"));
  for (const bool can_hint : {false, true}) {
    int cells = 0;
    const AllOf filter(CountingFilter(cells), TimestampsFilter({70, 20}, can_hint));
    const Row row = db_.table("v").Get(Get("r").WithAllVersions().WithFilter(filter));
    ASSERT_EQ(row.size(), 2U);
    EXPECT_EQ(row.cells()[0].timestamp, 70);
    EXPECT_EQ(row.cells()[1].timestamp, 20);
    EXPECT_EQ(cells, can_hint ? 5 : 82);
  }
}

TEST_F(Filters, RandomRowKeepsItsShare) {
  Keys rows;
  for (int i = 0; i < 2000; ++i) rows.push_back(std::to_string(i));
  Load(rows);
  EXPECT_EQ(Rows(RandomRowFilter(0)).size(), 0U);
  EXPECT_EQ(Rows(RandomRowFilter(1)).size(), 2000U);
  // Ten standard deviations.
  EXPECT_NEAR(static_cast<double>(Rows(RandomRowFilter(0.25F)).size()), 500, 200);
}

TEST_F(Filters, EmptyListsPassAll) {
  Load({"a"});
  EXPECT_EQ(Rows(AllOf()), Keys{"a"});
  EXPECT_EQ(Rows(AnyOf()), Keys{"a"});
}

TEST_F(Filters, BadArgumentsAreNamed) {
  const auto refusal = [](auto make) { return MessageOf(ErrorCode::kIllegalArgument, make); };
  EXPECT_EQ(refusal([] {
              return MultiRowRangeFilter({{"b", true, "a"}});
            }),
            "MultiRowRangeFilter's range from 'b' stops before that, at 'a'");
  EXPECT_EQ(refusal([] {
              return FuzzyRowFilter({{"ab", "\1"}});
            }),
            "FuzzyRowFilter's mask '\\x01' needs a 0 or 1 for each byte of 'ab'");
  Load({"a"});
  EXPECT_EQ(MessageOf(ErrorCode::kDoNotRetry,
                      [&] { Rows(SkipFilter(MultiRowRangeFilter::OfPrefixes({"a"}))); }),
            "MultiRowRangeFilter cannot work inside SkipFilter, which hides row keys from it");
}

TEST(FilterLanguage, SkipBindsTighterThanAndWhichBindsTighterThanOr) {
  const auto filter = ParseFilter(
      "PageFilter(1) OR\r\n\tSKIP PrefixFilter('it''s (a), ''b''') AND(PageFilter ( 2 ))");
  const auto& any = dynamic_cast<const AnyOf&>(*filter);
  ASSERT_EQ(any.filters.size(), 2U);
  const auto& all = dynamic_cast<const AllOf&>(*any.filters[1]);
  ASSERT_EQ(all.filters.size(), 2U);
  const auto& skip = dynamic_cast<const SkipFilter&>(*all.filters[0]);
  EXPECT_EQ(dynamic_cast<const PrefixFilter&>(*skip.filter).prefix, "it's (a), 'b'");
  EXPECT_EQ(dynamic_cast<const PageFilter&>(*all.filters[1]).page_size, 2);
}

TEST(FilterLanguage, ErrorsNameThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "1: expected the name of a filter but found the end"},
      {"Own()", "1: expected the name of a filter but found \"Own()\""},
      {"KeyOnlyFilter() and", "17: expected AND, OR or the end but found \"and\""},
      {"(KeyOnlyFilter()", "17: expected AND, OR or ')' but found the end"},
      {"PageFilter(1", "13: expected an argument or ')' but found the end"},
      {"PrefixFilter('a)", "14: the quote is not closed"},
      {"PrefixFilter(a)", "1: PrefixFilter: argument 1 must be a string in single quotes, not a"},
      {"KeyOnlyFilter(1, 2)", "1: KeyOnlyFilter: the number of arguments must be 0 or 1, not 2"},
      {"KeyOnlyFilter('true')", "1: KeyOnlyFilter: argument 1 must be true or false, not 'true'"},
      {"SKIP PageFilter(-1)", "6: PageFilter: PageFilter's page size is negative: -1"},
      {"ColumnCountGetFilter(2147483648)",
       "1: ColumnCountGetFilter: argument 1 must be an integer of 32 bits, not 2147483648"},
      {"RowFilter(<, 'substring:a')",
       "1: RowFilter: argument 1 must be = or != for a substring or a regular expression, not <"},
      {"RowFilter(=, 'regexstring:(')", "1: RowFilter: Bad regular expression '(': unclosed group"},
      {std::string(1 << 20, '('), "102: nested more than 100 deep"},
  };
  for (const auto& test : cases) {
    EXPECT_EQ(MessageOf(ErrorCode::kIllegalArgument, [&] { ParseFilter(test.first); }),
              "Bad filter string at byte " + test.second);
  }
}

TEST_F(Filters, MutatedStringsRunOrAreRefused) {
  Load({"a", "ab", "b"});
  const Keys seeds = {
      "(PrefixFilter('a') OR PageFilter(10)) AND SKIP ValueFilter(!=, 'regexstring:^[a-c]+')",
      "WHILE SingleColumnValueFilter('f', 'q', >=, 'binary:it''s', true, FALSE)",
      "ColumnRangeFilter('a', true, '', false) OR TimestampsFilter(1, 22) OR KeyOnlyFilter()",
      "DependentColumnFilter('f', 'q', false, =, 'substring:v') AND ColumnPaginationFilter(2, 0)"};
  std::mt19937 random(5);
  int ran = 0;
  for (int i = 0; i < 30000; ++i) {
    const std::string text = Mutate(seeds[random() % seeds.size()], random);
    try {
      ASSERT_LE(Rows(*ParseFilter(text), i % 2 == 0).size(), 3U) << text;
      ++ran;
    } catch (const Error& error) {
      ASSERT_TRUE(error.code() == ErrorCode::kUnsupported ||
                  std::string_view(error.what()).starts_with("Bad filter string at byte "))
          << text << ": " << error.what();
    }
  }
  EXPECT_GT(ran, 500);
}

}  // namespace
}  // namespace hblite::test
