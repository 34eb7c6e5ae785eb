#include "wire/data_codec.h"

#include <fmt/core.h>

#include "hblite/bytes.h"
#include "wire/attributes.h"
#include "wire/filter_codec.h"
#include "wire/java_exception.h"

namespace hblite::wire {
namespace {

constexpr std::string_view kBinaryComparator = "org.apache.hadoop.hbase.filter.BinaryComparator";

void ApplyAttributes(const auto& message, auto& operation) {
  for (const pb::NameBytesPair& attribute : message.attribute()) {
    ApplyAttribute(attribute.name(), attribute.value(), operation);
  }
}

void RefuseQueryMetrics(bool enabled) {
  if (enabled) throw Error(ErrorCode::kUnsupported, "QueryMetrics are not supported");
}

TimeRange DecodeTimeRange(const pb::TimeRange& message) {
  return TimeRange::Between(
      static_cast<std::int64_t>(message.from()),
      message.has_to() ? static_cast<std::int64_t>(message.to()) : kLatestTimestamp);
}

std::shared_ptr<const Filter> DecodeOptionalFilter(const auto& owner) {
  if (!owner.has_filter()) return nullptr;
  return DecodeFilter(owner.filter().name(), owner.filter().serialized_filter());
}

// pb::Get and pb::Scan give these fields the same names.
void DecodeQuery(const auto& message, auto& query) {
  for (const pb::Column& column : message.column()) {
    if (column.qualifier().empty()) query.columns.AddFamily(column.family());
    for (const std::string& qualifier : column.qualifier()) {
      query.columns.AddColumn(column.family(), qualifier);
    }
  }
  query.time_range = DecodeTimeRange(message.time_range());
  for (const pb::ColumnFamilyTimeRange& range : message.cf_time_range()) {
    query.family_time_ranges.emplace_back(range.column_family(),
                                          DecodeTimeRange(range.time_range()));
  }
  query.max_versions = static_cast<int>(message.max_versions());
  query.filter = DecodeOptionalFilter(message);
  query.store_offset = static_cast<int>(message.store_offset());
  if (message.has_store_limit()) query.store_limit = static_cast<int>(message.store_limit());
  query.cache_blocks = message.cache_blocks();
  if (message.has_load_column_families_on_demand()) {
    query.load_families_on_demand = message.load_column_families_on_demand();
  }
  ApplyAttributes(message, query);
  RefuseQueryMetrics(message.query_metrics_enabled());
}

Mutation::Kind DecodeKind(pb::MutationProto::MutationType type) {
  switch (type) {
    case pb::MutationProto::APPEND:
      return Mutation::Kind::kAppend;
    case pb::MutationProto::INCREMENT:
      return Mutation::Kind::kIncrement;
    case pb::MutationProto::DELETE:
      return Mutation::Kind::kDelete;
    default:
      return Mutation::Kind::kPut;
  }
}

CellType DecodeMarker(pb::MutationProto::DeleteType type) {
  switch (type) {
    case pb::MutationProto::DELETE_MULTIPLE_VERSIONS:
      return CellType::kDeleteColumn;
    case pb::MutationProto::DELETE_FAMILY:
      return CellType::kDeleteFamily;
    case pb::MutationProto::DELETE_FAMILY_VERSION:
      return CellType::kDeleteFamilyVersion;
    default:
      return CellType::kDelete;
  }
}

void AddInlineCells(const pb::MutationProto& message, Mutation& mutation) {
  const bool is_put = mutation.kind() == Mutation::Kind::kPut;
  const bool is_delete = mutation.kind() == Mutation::Kind::kDelete;
  for (const auto& column : message.column_value()) {
    for (const auto& entry : column.qualifier_value()) {
      Cell cell{.family = column.family(),
                .qualifier = entry.qualifier(),
                .timestamp = is_put ? mutation.timestamp() : kLatestTimestamp,
                .ttl_ms = TtlOfTags(entry.tags())};
      if (entry.has_timestamp()) cell.timestamp = static_cast<std::int64_t>(entry.timestamp());
      if (is_delete || (is_put && entry.has_delete_type())) {
        cell.type = DecodeMarker(entry.delete_type());
        if (cell.type == CellType::kDeleteFamily || cell.type == CellType::kDeleteFamilyVersion) {
          cell.qualifier = {};
        }
      } else if (entry.has_value()) {
        cell.value = entry.value();
      } else {
        throw Error(ErrorCode::kDoNotRetry, "Missing required field: qualifier value");
      }
      mutation.AddCell(cell);
    }
  }
}

void AddBlockCells(int count, CellBlockReader cells, Mutation& mutation) {
  for (; count > 0; --count) {
    const Cell cell = cells.Next();
    if (cell.row != mutation.row()) {
      throw Error(
          ErrorCode::kDoNotRetry,
          fmt::format("A cell of row '{}' is in a mutation of row '{}'",
                      Bytes::ToStringBinary(cell.row), Bytes::ToStringBinary(mutation.row())));
    }
    mutation.AddCell(cell);
  }
}

}  // namespace

Get DecodeGet(const pb::Get& message) {
  if (message.closest_row_before()) {
    throw JavaException(kUnknownProtocol,
                        "getClosestRowBefore is not supported, as in HBase 2; scan in reverse");
  }
  Get get(message.row());
  DecodeQuery(message, get);
  return get;
}

Scan DecodeScan(const pb::Scan& message) {
  // Clients from before include_stop_row ask for one row by giving it as both bounds.
  const bool one_row = !message.start_row().empty() && message.start_row() == message.stop_row();
  Scan scan;
  scan.WithStartRow(message.start_row(), message.include_start_row())
      .WithStopRow(message.stop_row(),
                   message.has_include_stop_row() ? message.include_stop_row() : one_row)
      .Reversed(message.reversed())
      .WithBatch(std::max(0, static_cast<int>(message.batch_size())));
  DecodeQuery(message, scan);
  return scan;
}

Condition DecodeCondition(const pb::Condition& message) {
  RefuseQueryMetrics(message.querymetricsenabled());
  Condition condition{.row = message.row(),
                      .filter = DecodeOptionalFilter(message),
                      .time_range = DecodeTimeRange(message.time_range())};
  if (condition.filter) return condition;

  const pb::Comparator& comparator = message.comparator();
  if (comparator.name() != kBinaryComparator) {
    throw Error(ErrorCode::kUnsupported,
                fmt::format("A condition needs a filter or a BinaryComparator, not '{}'",
                            Bytes::ToStringBinary(comparator.name())));
  }
  const Comparator binary = DecodeComparator(comparator.name(), comparator.serialized_comparator());
  condition.family = message.family();
  condition.qualifier = message.qualifier();
  condition.op = static_cast<CompareOp>(message.compare_type());
  condition.value = std::get<BinaryComparator>(binary.kind()).value;
  return condition;
}

Mutation DecodeMutation(const pb::MutationProto& message, CellBlockReader cells) {
  const int count = message.associated_cell_count();
  const Mutation::Kind kind = DecodeKind(message.mutate_type());
  const bool stamped = message.has_timestamp() && kind <= Mutation::Kind::kDelete;
  Mutation mutation(kind,
                    message.has_row() || count <= 0 ? std::string_view(message.row())
                                                    : CellBlockReader(cells).Next().row,
                    stamped ? static_cast<std::int64_t>(message.timestamp()) : kLatestTimestamp);
  if (count > 0) {
    AddBlockCells(count, cells, mutation);
  } else {
    AddInlineCells(message, mutation);
  }
  mutation.durability = static_cast<Durability>(message.durability());
  mutation.time_range = DecodeTimeRange(message.time_range());
  ApplyAttributes(message, mutation);
  return mutation;
}

void EncodeResult(const Row& row, CellCodec codec, Buffer& block, pb::Result& message) {
  if (row.empty()) return;
  if (codec != CellCodec::kNone) {
    message.set_associated_cell_count(static_cast<int>(row.size()));
    AppendCells(row, codec, block);
    return;
  }
  for (const Cell& cell : row) {
    pb::Cell& added = *message.add_cell();
    added.set_row(cell.row.data(), cell.row.size());
    added.set_family(cell.family.data(), cell.family.size());
    added.set_qualifier(cell.qualifier.data(), cell.qualifier.size());
    added.set_timestamp(static_cast<std::uint64_t>(cell.timestamp));
    added.set_cell_type(static_cast<pb::Cell::CellType>(cell.type));
    added.set_value(cell.value.data(), cell.value.size());
  }
}

}  // namespace hblite::wire
