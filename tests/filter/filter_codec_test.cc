#include "wire/filter_codec.h"

#include <gtest/gtest.h>

#include <random>

#include "hblite/filters.h"
#include "tests/filter/support.h"
#include "wire/proto/filter.pb.h"

namespace hblite::test {
namespace {

namespace pb = hbase::pb;
using namespace std::string_literals;

pb::Filter Named(const std::string& name, const std::string& serialized = "") {
  pb::Filter filter;
  filter.set_name("org.apache.hadoop.hbase.filter." + name);
  filter.set_serialized_filter(serialized);
  return filter;
}

pb::Filter ListOf(const std::vector<pb::Filter>& filters) {
  pb::FilterList list;
  list.set_operator_(pb::FilterList::MUST_PASS_ONE);
  list.mutable_filters()->Add(filters.begin(), filters.end());
  return Named("FilterList", list.SerializeAsString());
}

pb::Filter Fuzzy(const std::string& mask, bool v2) {
  pb::FuzzyRowFilter fuzzy;
  fuzzy.set_is_mask_v2(v2);
  pb::BytesBytesPair* pair = fuzzy.add_fuzzy_keys_data();
  pair->set_first("ab");
  pair->set_second(mask);
  return Named("FuzzyRowFilter", fuzzy.SerializeAsString());
}

pb::Filter RowMatching(const std::string& engine,
                       const std::string& comparator_class = "RegexStringComparator") {
  pb::RegexStringComparator regex;
  regex.set_pattern("^a[b-d]+");
  regex.set_pattern_flags(RegexStringComparator::kDotAll);
  regex.set_charset("UTF-8");
  regex.set_engine(engine);
  pb::RowFilter row;
  row.mutable_compare_filter()->set_compare_op(pb::EQUAL);
  pb::Comparator* comparator = row.mutable_compare_filter()->mutable_comparator();
  comparator->set_name("org.apache.hadoop.hbase.filter." + comparator_class);
  comparator->set_serialized_comparator(regex.SerializeAsString());
  return Named("RowFilter", row.SerializeAsString());
}

std::shared_ptr<const Filter> Decode(const pb::Filter& filter) {
  return wire::DecodeFilter(filter.name(), filter.serialized_filter());
}

std::string Refusal(ErrorCode code, const pb::Filter& filter) {
  return MessageOf(code, [&] { Decode(filter); });
}

TEST(FilterCodec, ReadsEachEncodingOfAFuzzyMask) {
  for (const pb::Filter& message :
       {Fuzzy("\xFF\2", true), Fuzzy("\xFF\0"s, false), Fuzzy("\0\1"s, true)}) {
    const auto filter = Decode(message);
    EXPECT_EQ(dynamic_cast<const FuzzyRowFilter&>(*filter).keys.at(0).mask, "\0\1"s);
  }
}

TEST(FilterCodec, NamesWhatItCannotLoad) {
  pb::Filter own;
  own.set_name("com.example.PrefixFilter");
  EXPECT_EQ(Refusal(ErrorCode::kUnsupported, ListOf({own})),
            "The filter class com.example.PrefixFilter is not supported: hblite has HBase's "
            "built-in filters and cannot load Java classes");
  EXPECT_TRUE(Refusal(ErrorCode::kUnsupported, RowMatching("JAVA", "Own"))
                  .starts_with("The comparator class org.apache.hadoop.hbase.filter.Own is not"));
  EXPECT_EQ(Refusal(ErrorCode::kUnsupported, RowMatching("JONI")),
            "RegexStringComparator's engine JONI is not supported; JAVA is");
}

TEST(FilterCodec, RefusesDamageAndBadArguments) {
  EXPECT_EQ(Refusal(ErrorCode::kDoNotRetry, Named("PageFilter")),
            "Damaged message hbase.pb.PageFilter");
  EXPECT_EQ(Refusal(ErrorCode::kDoNotRetry, Named("MultiRowRangeFilter")),
            "MultiRowRangeFilter needs at least one range");
}

TEST(FilterCodec, LimitsNesting) {
  pb::Filter filter = Named("FirstKeyOnlyFilter");
  for (int i = 0; i < kMaxFilterDepth; ++i) filter = ListOf({filter});
  EXPECT_NE(Decode(filter), nullptr);
  EXPECT_EQ(Refusal(ErrorCode::kDoNotRetry, ListOf({filter})),
            "Filters are nested more than 100 deep");
}

TEST(FilterCodec, MutatedMessagesDecodeOrAreRefused) {
  const pb::Filter whole = ListOf({RowMatching("JAVA"), ListOf({Fuzzy("\xFF\2", true)})});
  std::mt19937 random(3);
  int decoded = 0;
  for (int i = 0; i < 20000; ++i) {
    try {
      const auto filter =
          wire::DecodeFilter(whole.name(), Mutate(whole.serialized_filter(), random))->Clone();
      filter->FilterRowKey("ab");
      filter->FilterCell({.row = "ab"});
      ++decoded;
    } catch (const Error& error) {
      ASSERT_TRUE(error.code() == ErrorCode::kDoNotRetry || error.code() == ErrorCode::kUnsupported)
          << error.what();
    }
  }
  EXPECT_GT(decoded, 50);
}

}  // namespace
}  // namespace hblite::test
