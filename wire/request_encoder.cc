// The half of data_codec.h and filter_codec.h that a client uses.
#include <fmt/core.h>

#include <array>
#include <map>
#include <typeindex>

#include "hblite/bytes.h"
#include "hblite/filters.h"
#include "wire/data_codec.h"
#include "wire/filter_codec.h"

namespace hblite::wire {
namespace {

// Comparators. Each Fill gives the message of the Java class of the same name.

void Fill(const BinaryComparator& c, pb::BinaryComparator& m) {
  m.mutable_comparable()->set_value(c.value);
}

void Fill(const BinaryPrefixComparator& c, pb::BinaryComparator& m) {
  m.mutable_comparable()->set_value(c.value);
}

void Fill(const LongComparator& c, pb::BinaryComparator& m) {
  m.mutable_comparable()->set_value(Bytes::FromLong(c.value));
}

void Fill(const BigDecimalComparator& c, pb::BinaryComparator& m) {
  m.mutable_comparable()->set_value(c.value());
}

void Fill(const BinaryComponentComparator& c, pb::BinaryComponentComparator& m) {
  m.set_value(c.value);
  m.set_offset(static_cast<std::uint32_t>(c.offset));
}

void Fill(const BitComparator& c, pb::BitComparator& m) {
  m.mutable_comparable()->set_value(c.value);
  m.set_bitwise_op(
      static_cast<pb::BitComparator::BitwiseOp>(pb::BitComparator::AND + static_cast<int>(c.op)));
}

void Fill(const NullComparator& /*c*/, pb::EmptyMsg& /*m*/) {}

void Fill(const SubstringComparator& c, pb::SubstringComparator& m) { m.set_substr(c.value()); }

void Fill(const RegexStringComparator& c, pb::RegexStringComparator& m) {
  m.set_pattern(c.pattern());
  m.set_pattern_flags(c.flags());
  m.set_charset(c.charset());
  m.set_engine("JAVA");
}

template <typename Kind, typename Message>
void EncodeIf(const Comparator& comparator, std::string_view name, pb::Comparator& out) {
  const auto* kind = std::get_if<Kind>(&comparator.kind());
  if (kind == nullptr) return;
  Message message;
  Fill(*kind, message);
  out.set_name(fmt::format("{}{}", kFilterPackage, name));
  out.set_serialized_comparator(message.SerializeAsString());
}

// Filters, likewise.

void FillTest(const CompareFilter& f, auto& m) {
  m.set_compare_op(static_cast<pb::CompareType>(f.op));
  EncodeComparator(f.comparator, *m.mutable_comparator());
}

void Fill(const CompareFilter& f, pb::RowFilter& m) { FillTest(f, *m.mutable_compare_filter()); }
void Fill(const PrefixFilter& f, pb::PrefixFilter& m) { m.set_prefix(f.prefix); }
void Fill(const PageFilter& f, pb::PageFilter& m) { m.set_page_size(f.page_size); }
void Fill(const RandomRowFilter& f, pb::RandomRowFilter& m) { m.set_chance(f.chance); }
void Fill(const ColumnPrefixFilter& f, pb::ColumnPrefixFilter& m) { m.set_prefix(f.prefix); }
void Fill(const ColumnCountGetFilter& f, pb::ColumnCountGetFilter& m) { m.set_limit(f.limit); }
void Fill(const FirstKeyOnlyFilter& /*f*/, pb::EmptyMsg& /*m*/) {}
void Fill(const KeyOnlyFilter& f, pb::KeyOnlyFilter& m) { m.set_len_as_val(f.length_as_value); }

void Fill(const InclusiveStopFilter& f, pb::InclusiveStopFilter& m) {
  m.set_stop_row_key(f.stop_row);
}

void Fill(const MultiRowRangeFilter& f, pb::MultiRowRangeFilter& m) {
  for (const MultiRowRangeFilter::Range& range : *f.ranges) {
    pb::RowRange& added = *m.add_row_range_list();
    added.set_start_row(range.start);
    added.set_start_row_inclusive(range.include_start);
    added.set_stop_row(range.stop);
    added.set_stop_row_inclusive(range.include_stop);
  }
}

// The masks go as the user wrote them, which servers on every kind of processor can read.
void Fill(const FuzzyRowFilter& f, pb::FuzzyRowFilter& m) {
  m.set_is_mask_v2(true);
  for (const FuzzyRowFilter::Key& key : f.keys) {
    pb::BytesBytesPair& added = *m.add_fuzzy_keys_data();
    added.set_first(key.bytes);
    added.set_second(key.mask);
  }
}

void Fill(const MultipleColumnPrefixFilter& f, pb::MultipleColumnPrefixFilter& m) {
  for (const std::string& prefix : f.prefixes) m.add_sorted_prefixes(prefix);
}

void Fill(const ColumnRangeFilter& f, pb::ColumnRangeFilter& m) {
  if (f.min) m.set_min_column(*f.min);
  if (f.max) m.set_max_column(*f.max);
  m.set_min_column_inclusive(f.include_min);
  m.set_max_column_inclusive(f.include_max);
}

void Fill(const ColumnPaginationFilter& f, pb::ColumnPaginationFilter& m) {
  m.set_limit(f.limit);
  if (f.column_offset) return m.set_column_offset(*f.column_offset);
  m.set_offset(f.offset);
}

void Fill(const FirstKeyValueMatchingQualifiersFilter& f,
          pb::FirstKeyValueMatchingQualifiersFilter& m) {
  for (const std::string& qualifier : f.qualifiers) m.add_qualifiers(qualifier);
}

void Fill(const TimestampsFilter& f, pb::TimestampsFilter& m) {
  m.mutable_timestamps()->Add(f.timestamps.begin(), f.timestamps.end());
  m.set_can_hint(f.can_hint);
}

void Fill(const ColumnValueFilter& f, pb::ColumnValueFilter& m) {
  m.set_family(f.family);
  m.set_qualifier(f.qualifier);
  FillTest(f, m);
}

void Fill(const SingleColumnValueFilter& f, pb::SingleColumnValueFilter& m) {
  m.set_column_family(f.family);
  m.set_column_qualifier(f.qualifier);
  m.set_filter_if_missing(f.options.filter_if_missing);
  m.set_latest_version_only(f.options.latest_version_only);
  FillTest(f, m);
}

void Fill(const SingleColumnValueExcludeFilter& f, pb::SingleColumnValueExcludeFilter& m) {
  Fill(f, *m.mutable_single_column_value_filter());
}

void Fill(const DependentColumnFilter& f, pb::DependentColumnFilter& m) {
  m.set_column_family(f.family);
  m.set_column_qualifier(f.qualifier);
  m.set_drop_dependent_column(f.drop_reference);
  pb::CompareFilter& test = *m.mutable_compare_filter();
  test.set_compare_op(static_cast<pb::CompareType>(f.op));
  if (f.comparator) EncodeComparator(*f.comparator, *test.mutable_comparator());
}

void EncodeAtDepth(const Filter& filter, int depth, pb::Filter& message);

struct FilterClass {
  std::string_view name;
  std::string (*serialize)(const Filter& filter, int depth);
};

template <typename Kind, typename Message>
std::pair<const std::type_index, FilterClass> ClassOf(std::string_view name) {
  const auto serialize = [](const Filter& filter, [[maybe_unused]] int depth) {
    const auto& kind = static_cast<const Kind&>(filter);
    Message message;
    if constexpr (std::is_base_of_v<FilterList, Kind>) {
      message.set_operator_(std::is_same_v<Kind, AllOf> ? Message::MUST_PASS_ALL
                                                        : Message::MUST_PASS_ONE);
      for (const auto& each : kind.filters) EncodeAtDepth(*each, depth + 1, *message.add_filters());
    } else if constexpr (std::is_base_of_v<WrappingFilter, Kind>) {
      EncodeAtDepth(*kind.filter, depth + 1, *message.mutable_filter());
    } else {
      Fill(kind, message);
    }
    return message.SerializeAsString();
  };
  return {typeid(Kind), {name, serialize}};
}

// By exact type, so that an app's subclass of a built-in filter is not sent as that filter.
const std::map<std::type_index, FilterClass>& FilterClasses() {
#define HBLITE_CLASS(name) ClassOf<name, pb::name>(#name)
  static const std::map<std::type_index, FilterClass> kClasses = {
      HBLITE_CLASS(ColumnCountGetFilter),
      HBLITE_CLASS(ColumnPaginationFilter),
      HBLITE_CLASS(ColumnPrefixFilter),
      HBLITE_CLASS(ColumnRangeFilter),
      HBLITE_CLASS(ColumnValueFilter),
      HBLITE_CLASS(DependentColumnFilter),
      HBLITE_CLASS(FirstKeyValueMatchingQualifiersFilter),
      HBLITE_CLASS(FuzzyRowFilter),
      HBLITE_CLASS(InclusiveStopFilter),
      HBLITE_CLASS(KeyOnlyFilter),
      HBLITE_CLASS(MultiRowRangeFilter),
      HBLITE_CLASS(MultipleColumnPrefixFilter),
      HBLITE_CLASS(PageFilter),
      HBLITE_CLASS(PrefixFilter),
      HBLITE_CLASS(RandomRowFilter),
      HBLITE_CLASS(RowFilter),
      HBLITE_CLASS(SingleColumnValueExcludeFilter),
      HBLITE_CLASS(SingleColumnValueFilter),
      HBLITE_CLASS(SkipFilter),
      HBLITE_CLASS(TimestampsFilter),
      ClassOf<AllOf, pb::FilterList>("FilterList"),
      ClassOf<AnyOf, pb::FilterList>("FilterList"),
      ClassOf<FamilyFilter, pb::RowFilter>("FamilyFilter"),
      ClassOf<FirstKeyOnlyFilter, pb::EmptyMsg>("FirstKeyOnlyFilter"),
      ClassOf<QualifierFilter, pb::RowFilter>("QualifierFilter"),
      ClassOf<ValueFilter, pb::RowFilter>("ValueFilter"),
      ClassOf<WhileMatchFilter, pb::SkipFilter>("WhileMatchFilter"),
  };
#undef HBLITE_CLASS
  return kClasses;
}

void EncodeAtDepth(const Filter& filter, int depth, pb::Filter& message) {
  if (depth > kMaxFilterDepth) {
    throw Error(ErrorCode::kUnsupported,
                fmt::format("Filters are nested more than {} deep", kMaxFilterDepth));
  }
  const auto found = FilterClasses().find(typeid(filter));
  if (found == FilterClasses().end()) {
    throw Error(ErrorCode::kUnsupported,
                "A Filter subclass of your own needs an embedded store: a server can run only the "
                "built-in filters");
  }
  message.set_name(fmt::format("{}{}", kFilterPackage, found->second.name));
  message.set_serialized_filter(found->second.serialize(filter, depth));
}

// Reads and writes.

void EncodeTimeRange(const TimeRange& range, pb::TimeRange& message) {
  message.set_from(static_cast<std::uint64_t>(range.min));
  message.set_to(static_cast<std::uint64_t>(range.max));
}

void AddAttribute(auto& message, const char* name, const std::string& value) {
  pb::NameBytesPair& attribute = *message.add_attribute();
  attribute.set_name(name);
  attribute.set_value(value);
}

// Leaves out what is at its default.
void EncodeQuery(const Query& query, auto& message) {
  for (const Columns::Family& family : query.columns.families()) {
    pb::Column& column = *message.add_column();
    column.set_family(family.name);
    for (const std::string& qualifier : family.qualifiers) column.add_qualifier(qualifier);
  }
  if (query.time_range != TimeRange()) {
    EncodeTimeRange(query.time_range, *message.mutable_time_range());
  }
  for (const auto& [family, range] : query.family_time_ranges) {
    pb::ColumnFamilyTimeRange& added = *message.add_cf_time_range();
    added.set_column_family(family);
    EncodeTimeRange(range, *added.mutable_time_range());
  }
  if (query.max_versions != 1) message.set_max_versions(query.max_versions);
  if (query.filter) EncodeFilter(*query.filter, *message.mutable_filter());
  if (query.store_offset > 0) message.set_store_offset(query.store_offset);
  if (query.store_limit >= 0) message.set_store_limit(query.store_limit);
  if (!query.cache_blocks) message.set_cache_blocks(false);
  if (!query.load_families_on_demand) message.set_load_column_families_on_demand(false);
  if (query.read_uncommitted) AddAttribute(message, "_isolationlevel_", "\1");
}

pb::MutationProto::DeleteType EncodeMarker(CellType type) {
  if (type == CellType::kDeleteColumn) return pb::MutationProto::DELETE_MULTIPLE_VERSIONS;
  if (type == CellType::kDeleteFamily) return pb::MutationProto::DELETE_FAMILY;
  if (type == CellType::kDeleteFamilyVersion) return pb::MutationProto::DELETE_FAMILY_VERSION;
  return pb::MutationProto::DELETE_ONE_VERSION;
}

void AddInline(const Cell& cell, pb::MutationProto& message) {
  auto& column = *message.add_column_value();
  column.set_family(cell.family.data(), cell.family.size());
  auto& entry = *column.add_qualifier_value();
  entry.set_qualifier(cell.qualifier.data(), cell.qualifier.size());
  entry.set_value(cell.value.data(), cell.value.size());
  entry.set_timestamp(static_cast<std::uint64_t>(cell.timestamp));
  if (cell.is_marker()) entry.set_delete_type(EncodeMarker(cell.type));
  if (cell.ttl_ms != kNoTtl) entry.set_tags(TagsOfTtl(cell.ttl_ms));
}

}  // namespace

void EncodeComparator(const Comparator& comparator, pb::Comparator& message) {
  static_assert(std::variant_size_v<Comparator::Kind> == 9);
#define HBLITE_ENCODE(name, Message) EncodeIf<name, pb::Message>(comparator, #name, message)
  HBLITE_ENCODE(BinaryComparator, BinaryComparator);
  HBLITE_ENCODE(BinaryPrefixComparator, BinaryComparator);
  HBLITE_ENCODE(LongComparator, BinaryComparator);
  HBLITE_ENCODE(BigDecimalComparator, BinaryComparator);
  HBLITE_ENCODE(BinaryComponentComparator, BinaryComponentComparator);
  HBLITE_ENCODE(BitComparator, BitComparator);
  HBLITE_ENCODE(NullComparator, EmptyMsg);
  HBLITE_ENCODE(SubstringComparator, SubstringComparator);
  HBLITE_ENCODE(RegexStringComparator, RegexStringComparator);
#undef HBLITE_ENCODE
}

void EncodeFilter(const Filter& filter, pb::Filter& message) { EncodeAtDepth(filter, 0, message); }

void EncodeGet(const Get& get, pb::Get& message) {
  message.set_row(get.row);
  EncodeQuery(get, message);
}

void EncodeScan(const Scan& scan, pb::Scan& message) {
  message.set_start_row(scan.start_row);
  message.set_stop_row(scan.stop_row);
  message.set_include_start_row(scan.include_start_row);
  message.set_include_stop_row(scan.include_stop_row);
  if (scan.reversed) message.set_reversed(true);
  if (scan.batch > 0) message.set_batch_size(scan.batch);
  if (scan.raw) AddAttribute(message, "_raw_", Bytes::FromBoolean(true));
  EncodeQuery(scan, message);
}

void EncodeCondition(const Condition& condition, pb::Condition& message) {
  message.set_row(condition.row);
  EncodeTimeRange(condition.time_range, *message.mutable_time_range());
  if (condition.filter) return EncodeFilter(*condition.filter, *message.mutable_filter());
  message.set_family(condition.family);
  message.set_qualifier(condition.qualifier);
  message.set_compare_type(static_cast<pb::CompareType>(condition.op));
  EncodeComparator(BinaryComparator(condition.value), *message.mutable_comparator());
}

void EncodeMutation(const Mutation& mutation, CellCodec codec, Buffer& block,
                    pb::MutationProto& message) {
  using Message = pb::MutationProto;
  constexpr std::array kTypes = {Message::PUT, Message::DELETE, Message::INCREMENT,
                                 Message::APPEND};
  message.set_row(mutation.row().data(), mutation.row().size());
  message.set_mutate_type(kTypes.at(static_cast<std::size_t>(mutation.kind())));
  if (mutation.timestamp() != kLatestTimestamp) message.set_timestamp(mutation.timestamp());
  if (mutation.durability != Durability::kUseDefault) {
    message.set_durability(static_cast<Message::Durability>(mutation.durability));
  }
  if (mutation.time_range != TimeRange()) {
    EncodeTimeRange(mutation.time_range, *message.mutable_time_range());
  }
  if (mutation.ttl_ms != kNoTtl) AddAttribute(message, "_ttl", Bytes::FromLong(mutation.ttl_ms));
  if (!mutation.return_results) AddAttribute(message, "_rr_", Bytes::FromBoolean(false));
  for (Cell cell : mutation.cells()) {
    cell.row = mutation.row();
    if (mutation.ttl_ms != kNoTtl) cell.ttl_ms = kNoTtl;
    if (codec == CellCodec::kNone) {
      AddInline(cell, message);
    } else {
      AppendCell(cell, codec, block);
    }
  }
  if (codec != CellCodec::kNone) {
    message.set_associated_cell_count(static_cast<int>(mutation.cells().size()));
  }
}

}  // namespace hblite::wire
