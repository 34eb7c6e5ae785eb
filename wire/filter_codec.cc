#include "wire/filter_codec.h"

#include <fmt/core.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "filter/part_count.h"
#include "hblite/bytes.h"
#include "hblite/filters.h"
#include "wire/proto/filter.pb.h"

namespace hblite::wire {
namespace {

namespace pb = hbase::pb;
using std::make_unique;
using FilterPointer = std::unique_ptr<Filter>;

// The name of one of HBase's own classes without its package; empty for any other class.
std::string_view ShortName(std::string_view java_class) {
  return java_class.starts_with(kFilterPackage) ? java_class.substr(kFilterPackage.size()) : "";
}

[[noreturn]] void RefuseClass(std::string_view kind, std::string_view java_class) {
  throw Error(ErrorCode::kUnsupported,
              fmt::format("The {} class {} is not supported: hblite has HBase's built-in {}s and "
                          "cannot load Java classes",
                          kind, Bytes::ToStringBinary(java_class.substr(0, 256)), kind));
}

// Takes the bytes, so that nested filters do not hold a copy for each level.
template <typename Message>
Message Parse(std::string& bytes) {
  Message message;
  if (!message.ParsePartialFromString(bytes) || !message.IsInitialized()) {
    throw Error(ErrorCode::kDoNotRetry, "Damaged message " + message.GetTypeName());
  }
  std::string().swap(bytes);
  return message;
}

Comparator ToRegex(const pb::RegexStringComparator& m) {
  if (m.has_engine() && m.engine() != "JAVA") {
    throw Error(ErrorCode::kUnsupported,
                fmt::format("RegexStringComparator's engine {} is not supported; JAVA is",
                            Bytes::ToStringBinary(m.engine().substr(0, 256))));
  }
  return RegexStringComparator(m.pattern(), m.pattern_flags(),
                               m.charset().empty() ? "UTF-8" : m.charset());
}

Comparator ToComparator(std::string_view java_class, std::string bytes) {
  const std::string_view name = ShortName(java_class);
  const auto value = [&] { return Parse<pb::BinaryComparator>(bytes).comparable().value(); };
  if (name == "BinaryComparator") return BinaryComparator(value());
  if (name == "BinaryPrefixComparator") return BinaryPrefixComparator(value());
  if (name == "LongComparator") return LongComparator(Bytes::ToLong(value()));
  if (name == "BigDecimalComparator") return BigDecimalComparator(value());
  if (name == "NullComparator") return NullComparator();
  if (name == "RegexStringComparator") return ToRegex(Parse<pb::RegexStringComparator>(bytes));
  if (name == "SubstringComparator") {
    return SubstringComparator(Parse<pb::SubstringComparator>(bytes).substr());
  }
  if (name == "BinaryComponentComparator") {
    const auto m = Parse<pb::BinaryComponentComparator>(bytes);
    return BinaryComponentComparator(m.value(), m.offset());
  }
  if (name == "BitComparator") {
    const auto m = Parse<pb::BitComparator>(bytes);
    return BitComparator(m.comparable().value(),
                         static_cast<BitComparator::Op>(m.bitwise_op() - pb::BitComparator::AND));
  }
  RefuseClass("comparator", java_class);
}

// These two read any message that has a `compare_op` and a `comparator`.
template <typename Message>
CompareOp OpOf(const Message& m) {
  return static_cast<CompareOp>(m.compare_op());
}

template <typename Message>
Comparator ComparatorOf(const Message& m) {
  if (m.has_comparator()) {
    return ToComparator(m.comparator().name(), m.comparator().serialized_comparator());
  }
  if (m.compare_op() == pb::NO_OP) return NullComparator();
  throw Error(ErrorCode::kDoNotRetry, "A filter that compares has no comparator");
}

template <typename F>
FilterPointer Comparison(const pb::RowFilter& m) {
  return make_unique<F>(OpOf(m.compare_filter()), ComparatorOf(m.compare_filter()));
}

FilterPointer Prefix(const pb::PrefixFilter& m) {
  // A null prefix matches no row.
  if (!m.has_prefix()) return make_unique<RowFilter>(CompareOp::kNoOp, NullComparator());
  return make_unique<PrefixFilter>(m.prefix());
}

FilterPointer InclusiveStop(const pb::InclusiveStopFilter& m) {
  if (!m.has_stop_row_key()) throw Error(ErrorCode::kDoNotRetry, "InclusiveStopFilter has no row");
  return make_unique<InclusiveStopFilter>(m.stop_row_key());
}

FilterPointer Page(const pb::PageFilter& m) { return make_unique<PageFilter>(m.page_size()); }

FilterPointer RandomRow(const pb::RandomRowFilter& m) {
  return make_unique<RandomRowFilter>(m.chance());
}

FilterPointer MultiRowRange(const pb::MultiRowRangeFilter& m) {
  std::vector<MultiRowRangeFilter::Range> ranges;
  for (const pb::RowRange& r : m.row_range_list()) {
    ranges.push_back(
        {r.start_row(), r.start_row_inclusive(), r.stop_row(), r.stop_row_inclusive()});
  }
  return make_unique<MultiRowRangeFilter>(std::move(ranges));
}

// Most Java clients rewrite a mask before they send it: a fixed byte becomes 0xFF, and a wildcard 2
// or, before version 2, 0. A mask that has any other byte was sent as the user wrote it.
FilterPointer FuzzyRow(const pb::FuzzyRowFilter& m) {
  const char wildcard = m.is_mask_v2() ? '\2' : '\0';
  std::vector<FuzzyRowFilter::Key> keys;
  for (const pb::BytesBytesPair& pair : m.fuzzy_keys_data()) {
    std::string mask = pair.second();
    if (std::ranges::all_of(mask, [&](char c) { return c == '\xFF' || c == wildcard; })) {
      for (char& c : mask) c = c == wildcard ? '\1' : '\0';
    }
    keys.push_back({pair.first(), std::move(mask)});
  }
  return make_unique<FuzzyRowFilter>(std::move(keys));
}

FilterPointer ColumnPrefix(const pb::ColumnPrefixFilter& m) {
  return make_unique<ColumnPrefixFilter>(m.prefix());
}

FilterPointer MultipleColumnPrefix(const pb::MultipleColumnPrefixFilter& m) {
  return make_unique<MultipleColumnPrefixFilter>(
      std::vector(m.sorted_prefixes().begin(), m.sorted_prefixes().end()));
}

FilterPointer ColumnRange(const pb::ColumnRangeFilter& m) {
  return make_unique<ColumnRangeFilter>(
      m.has_min_column() ? std::optional(m.min_column()) : std::nullopt, m.min_column_inclusive(),
      m.has_max_column() ? std::optional(m.max_column()) : std::nullopt, m.max_column_inclusive());
}

FilterPointer ColumnCountGet(const pb::ColumnCountGetFilter& m) {
  return make_unique<ColumnCountGetFilter>(m.limit());
}

FilterPointer ColumnPagination(const pb::ColumnPaginationFilter& m) {
  return m.has_column_offset() ? make_unique<ColumnPaginationFilter>(m.limit(), m.column_offset())
                               : make_unique<ColumnPaginationFilter>(m.limit(), m.offset());
}

FilterPointer FirstKeyValueMatching(const pb::FirstKeyValueMatchingQualifiersFilter& m) {
  return make_unique<FirstKeyValueMatchingQualifiersFilter>(
      std::vector(m.qualifiers().begin(), m.qualifiers().end()));
}

FilterPointer Timestamps(const pb::TimestampsFilter& m) {
  return make_unique<TimestampsFilter>(std::vector(m.timestamps().begin(), m.timestamps().end()),
                                       m.can_hint());
}

FilterPointer KeyOnly(const pb::KeyOnlyFilter& m) {
  return make_unique<KeyOnlyFilter>(m.len_as_val());
}

FilterPointer ColumnValue(const pb::ColumnValueFilter& m) {
  return make_unique<ColumnValueFilter>(m.family(), m.qualifier(), OpOf(m), ComparatorOf(m));
}

template <typename F>
FilterPointer SingleColumn(const pb::SingleColumnValueFilter& m) {
  return make_unique<F>(m.column_family(), m.column_qualifier(), OpOf(m), ComparatorOf(m),
                        SingleColumnOptions{m.filter_if_missing(), m.latest_version_only()});
}

FilterPointer SingleColumnExclude(const pb::SingleColumnValueExcludeFilter& m) {
  return SingleColumn<SingleColumnValueExcludeFilter>(m.single_column_value_filter());
}

FilterPointer DependentColumn(const pb::DependentColumnFilter& m) {
  const pb::CompareFilter& test = m.compare_filter();
  return make_unique<DependentColumnFilter>(
      m.column_family(), m.column_qualifier(), m.drop_dependent_column(), OpOf(test),
      test.has_comparator() ? std::optional(ComparatorOf(test)) : std::nullopt);
}

using Decoder = FilterPointer (*)(std::string&);

template <typename Message>
Message MessageTakenBy(FilterPointer (*)(const Message&));

template <auto kConvert>
FilterPointer Via(std::string& bytes) {
  return kConvert(Parse<decltype(MessageTakenBy(kConvert))>(bytes));
}

// The filters that hold no other filter.
const std::map<std::string_view, Decoder>& LeafDecoders() {
  static const std::map<std::string_view, Decoder> kDecoders = {
      {"ColumnCountGetFilter", Via<ColumnCountGet>},
      {"ColumnPaginationFilter", Via<ColumnPagination>},
      {"ColumnPrefixFilter", Via<ColumnPrefix>},
      {"ColumnRangeFilter", Via<ColumnRange>},
      {"ColumnValueFilter", Via<ColumnValue>},
      {"DependentColumnFilter", Via<DependentColumn>},
      {"FamilyFilter", Via<Comparison<FamilyFilter>>},
      {"FirstKeyOnlyFilter", [](std::string&) { return FirstKeyOnlyFilter().Clone(); }},
      {"FirstKeyValueMatchingQualifiersFilter", Via<FirstKeyValueMatching>},
      {"FuzzyRowFilter", Via<FuzzyRow>},
      {"InclusiveStopFilter", Via<InclusiveStop>},
      {"KeyOnlyFilter", Via<KeyOnly>},
      {"MultiRowRangeFilter", Via<MultiRowRange>},
      {"MultipleColumnPrefixFilter", Via<MultipleColumnPrefix>},
      {"PageFilter", Via<Page>},
      {"PrefixFilter", Via<Prefix>},
      {"QualifierFilter", Via<Comparison<QualifierFilter>>},
      {"RandomRowFilter", Via<RandomRow>},
      {"RowFilter", Via<Comparison<RowFilter>>},
      {"SingleColumnValueExcludeFilter", Via<SingleColumnExclude>},
      {"SingleColumnValueFilter", Via<SingleColumn<SingleColumnValueFilter>>},
      {"TimestampsFilter", Via<Timestamps>},
      {"ValueFilter", Via<Comparison<ValueFilter>>},
  };
  return kDecoders;
}

// Before it is parsed. A filter's lists are all fields of its own message.
std::size_t ArgumentsIn(std::string_view name, const std::string& bytes) {
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                            static_cast<int>(bytes.size()));
  std::size_t count = name == "TimestampsFilter" ? bytes.size() / 8 : 0;  // They are packed.
  while (count <= kMaxFilterArguments &&
         google::protobuf::internal::WireFormatLite::SkipField(&in, in.ReadTag())) {
    ++count;
  }
  return count;
}

FilterPointer ToFilter(std::string_view java_class, std::string& bytes, int depth,
                       PartCount& parts) {
  if (depth > kMaxFilterDepth) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("Filters are nested more than {} deep", kMaxFilterDepth));
  }
  const auto inner = [depth, &parts](pb::Filter& m) {
    return ToFilter(m.name(), *m.mutable_serialized_filter(), depth + 1, parts);
  };
  const std::string_view name = ShortName(java_class);
  parts.AddFilter();
  parts.AddArguments(ArgumentsIn(name, bytes));
  if (name == "FilterList") {
    auto m = Parse<pb::FilterList>(bytes);
    FilterList::Filters filters;
    for (pb::Filter& filter : *m.mutable_filters()) filters.push_back(inner(filter));
    if (m.operator_() == pb::FilterList::MUST_PASS_ALL)
      return make_unique<AllOf>(std::move(filters));
    return make_unique<AnyOf>(std::move(filters));
  }
  if (name == "SkipFilter" || name == "WhileMatchFilter") {
    FilterPointer filter = inner(*Parse<pb::SkipFilter>(bytes).mutable_filter());
    if (name == "SkipFilter") return make_unique<SkipFilter>(std::move(filter));
    return make_unique<WhileMatchFilter>(std::move(filter));
  }
  const auto leaf = LeafDecoders().find(name);
  if (leaf == LeafDecoders().end()) RefuseClass("filter", java_class);
  return leaf->second(bytes);
}

}  // namespace

std::shared_ptr<const Filter> DecodeFilter(std::string_view java_class,
                                           std::string_view serialized) {
  std::string bytes(serialized);
  try {
    PartCount parts;
    return ToFilter(java_class, bytes, 0, parts);
  } catch (const Error& error) {
    // HBase reports whatever a filter's constructor throws in this way.
    if (error.code() != ErrorCode::kIllegalArgument) throw;
    throw Error(ErrorCode::kDoNotRetry, error.what());
  }
}

Comparator DecodeComparator(std::string_view java_class, std::string_view serialized) {
  return ToComparator(java_class, std::string(serialized));
}

}  // namespace hblite::wire
