#include "cli/transfer/batch.h"

#include <fmt/ranges.h>

#include "cli/shell/refuse.h"

namespace hblite::transfer {
namespace {

struct Head {
  Batch::Counts counts;
  std::uint64_t size;
};

}  // namespace

void Target::CheckFamily(std::string_view family) const {
  if (!table) return CheckFamilyName(family);
  for (const FamilyDescriptor& known : table->families) {
    if (known.name == family) return;
  }
  std::vector<std::string> names;
  names.reserve(table->families.size());
  for (const FamilyDescriptor& known : table->families) names.push_back(shell::Quoted(known.name));
  throw Error(ErrorCode::kNoSuchColumnFamily,
              fmt::format("Table {} has no family {}, only {}", table->name, shell::Quoted(family),
                          fmt::join(names, ", ")));
}

void Target::RefuseSize(std::size_t cell_bytes) const {
  shell::Invalid("A cell of {} bytes exceeds hbase.server.keyvalue.maxsize, which is {}",
                 cell_bytes, max_cell_bytes);
}

void Batch::Clear() {
  bytes_.Clear();
  counts = {};
}

void Batch::BeginRow(std::string_view key, std::int64_t timestamp, std::int64_t ttl_ms) {
  CheckRow(key);
  row_start_ = bytes_.size();
  cells_before_row_ = counts.cells;
  bytes_.SizedBytes(key);
  bytes_.Fixed(timestamp);
  bytes_.Varint(kNoTtl - ttl_ms);  // So that none takes one byte.
}

void Batch::Add(const Cell& cell) {
  bytes_.Varint(kWholeCell);
  bytes_.Fixed(cell.type);
  bytes_.SizedBytes(cell.family);
  bytes_.SizedBytes(cell.qualifier);
  bytes_.Fixed(cell.timestamp);
  bytes_.Varint(kNoTtl - cell.ttl_ms);
  bytes_.SizedBytes(cell.value);
  ++counts.cells;
}

void Batch::EndRow() {
  if (counts.cells == cells_before_row_) {
    bytes_.Commit(bytes_.At(row_start_));
    ++counts.empty_rows;
    return;
  }
  bytes_.Varint(kEndOfRow);
  ++counts.rows;
}

std::size_t Batch::MakeMutations(std::span<const ColumnName> columns, Durability durability,
                                 std::vector<Put>& puts, std::vector<Delete>& deletes) const {
  deletes.clear();
  std::size_t filled = 0;
  Decoder in(bytes_.view());
  const auto read_times = [&](Cell& cell) {
    cell.timestamp = in.Fixed<std::int64_t>();
    cell.ttl_ms = kNoTtl - static_cast<std::int64_t>(in.Varint());
  };
  for (std::size_t i = 0; i < counts.rows; ++i) {
    const Put empty(in.SizedBytes());
    Put& put = filled < puts.size() ? puts[filled] = empty : puts.emplace_back(empty);
    put.durability = durability;
    Cell cell;
    read_times(cell);
    for (std::uint64_t tag = in.Varint(); tag != kEndOfRow; tag = in.Varint()) {
      if (tag == kWholeCell) {
        cell.type = in.Fixed<CellType>();
        cell.family = in.SizedBytes();
        cell.qualifier = in.SizedBytes();
        read_times(cell);
      } else {
        cell.family = columns[tag - kFirstColumn].family;
        cell.qualifier = columns[tag - kFirstColumn].qualifier;
      }
      cell.value = in.SizedBytes();
      if (cell.is_marker()) {
        deletes.emplace_back(put.row()).WithDurability(durability).AddCell(cell);
      } else {
        put.AddCell(cell);
      }
    }
    if (!put.cells().empty()) ++filled;
  }
  return filled;
}

void Batch::WriteTo(const File& file, const Options& options) const {
  const Head head = {counts, bytes_.size()};
  file.Write({reinterpret_cast<const char*>(&head), sizeof head}, options);
  file.Write(bytes_.view(), options);
}

bool Batch::ReadFrom(const File& file, const Options& options) {
  Head head = {};
  if (file.Read(reinterpret_cast<char*>(&head), sizeof head, options) == 0) return false;
  Clear();
  counts = head.counts;
  char* at = bytes_.Reserve(head.size);
  bytes_.Commit(at + file.Read(at, head.size, options));
  return true;
}

}  // namespace hblite::transfer
