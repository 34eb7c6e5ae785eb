#include "tests/engine/table_model.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace hblite::test {
namespace {

using enum CellType;

bool SortsBefore(const Cell& a, const Cell& b) {
  return std::tie(a.qualifier, b.timestamp, b.type, b.sequence) <
         std::tie(b.qualifier, a.timestamp, a.type, a.sequence);
}

bool SameKey(const Cell& a, const Cell& b) {
  return a.qualifier == b.qualifier && a.timestamp == b.timestamp && a.type == b.type;
}

bool Hides(const Cell& marker, const Cell& put) {
  const bool one_column = marker.type == kDelete || marker.type == kDeleteColumn;
  const bool one_version = marker.type == kDelete || marker.type == kDeleteFamilyVersion;
  return (!one_column || marker.qualifier == put.qualifier) &&
         (one_version ? put.timestamp == marker.timestamp : put.timestamp <= marker.timestamp);
}

// The type of the marker that HBase would blame for hiding `put`, or kPut.
CellType HiddenBy(const std::vector<Cell>& markers, const Cell& put) {
  for (const CellType type : {kDeleteFamily, kDeleteFamilyVersion, kDeleteColumn, kDelete}) {
    for (const Cell& marker : markers) {
      if (marker.type == type && Hides(marker, put)) return type;
    }
  }
  return kPut;
}

// The rules for one family of one row, which is fed to one of them in order.
class Judge {
 public:
  Judge(const FamilyDescriptor& family, std::int64_t now) : family_(family), now_(now) {}

  // Before any filter. `versions` is how many puts may count.
  bool Shows(const Cell& cell, TimeRange range, int versions, bool raw, bool named) {
    Enter(cell);
    if (OwnTtlExpired(cell) || (!raw && family_.min_versions == 0 && Expired(cell))) return false;
    if (!raw && cell.is_marker()) {
      const bool sees_past = family_.keep_deleted_cells != KeepDeletedCells::kFalse;
      if (!sees_past || cell.timestamp < range.max) markers_.push_back(cell);
      return false;
    }
    if (column_done_ || HiddenBy(markers_, cell) != kPut) return false;
    if (cell.timestamp < range.min || cell.timestamp >= range.max || !Count(cell)) return false;
    const bool expired = !raw && Expired(cell);
    if (!named) return puts_ <= versions && (puts_ <= family_.min_versions || !expired);
    // HBase judges a named column after it has included the cell.
    column_done_ = puts_ >= versions || (puts_ >= family_.min_versions && expired);
    return true;
  }

  // `earliest_put` is set for a major compaction.
  bool Keeps(const Cell& cell, std::optional<std::int64_t> earliest_put) {
    Enter(cell);
    if (column_done_ || OwnTtlExpired(cell)) return false;
    if (family_.min_versions == 0 && Expired(cell)) return false;
    if (cell.is_marker()) {
      const bool purges = family_.keep_deleted_cells == KeepDeletedCells::kFalse ||
                          (family_.keep_deleted_cells == KeepDeletedCells::kTtl && Expired(cell));
      if (purges) markers_.push_back(cell);
      if (!earliest_put) return true;
      if (purges || cell.timestamp < *earliest_put) return false;
    } else if (const CellType type = HiddenBy(markers_, cell); type != kPut) {
      return (type == kDeleteFamily || type == kDeleteColumn) && DropRestOfColumn(cell);
    }
    if (!Count(cell)) return false;
    return (puts_ <= family_.max_versions && (puts_ <= family_.min_versions || !Expired(cell))) ||
           DropRestOfColumn(cell);
  }

 private:
  void Enter(const Cell& cell) {
    if (qualifier_ == cell.qualifier) return;
    qualifier_ = cell.qualifier;
    puts_ = 0;
    column_done_ = false;
  }

  // False for a duplicate.
  bool Count(const Cell& cell) {
    if (counted_ && SameKey(*counted_, cell)) return false;
    counted_ = cell;
    puts_ += cell.is_marker() ? 0 : 1;
    return true;
  }

  // Takes the column's later markers too, but the empty qualifier's may be the family's.
  bool DropRestOfColumn(const Cell& cell) {
    column_done_ = !cell.qualifier.empty();
    return false;
  }

  [[nodiscard]] bool Expired(const Cell& cell) const {
    return family_.ttl_seconds != kForever && cell.timestamp < now_ - 1000L * family_.ttl_seconds;
  }
  [[nodiscard]] bool OwnTtlExpired(const Cell& cell) const {
    return cell.ttl_ms < now_ - cell.timestamp;
  }

  const FamilyDescriptor& family_;
  std::int64_t now_;
  std::vector<Cell> markers_;
  std::string_view qualifier_;
  std::optional<Cell> counted_;
  int puts_ = 0;
  bool column_done_ = false;
};

bool InBounds(const Scan& scan, const std::string& row) {
  const auto precedes = [&](const std::string& a, const std::string& b, bool or_equal) {
    return a.empty() || b.empty() || (a == b ? or_equal : (a < b) != scan.reversed);
  };
  return precedes(scan.start_row, row, scan.include_start_row) &&
         precedes(row, scan.stop_row, scan.include_stop_row);
}

}  // namespace

std::vector<Cell> TableModel::Read(const std::string& row, const Query& query, bool raw) const {
  std::vector<Cell> result;
  if (!rows_.contains(row)) return result;
  const std::unique_ptr<Filter> filter = query.filter ? query.filter->Clone() : nullptr;
  for (const auto& [name, cells] : rows_.at(row)) {
    const auto& selected = query.columns.families();
    const auto selection = std::ranges::find(selected, name, &Columns::Family::name);
    if (!selected.empty() && selection == selected.end()) continue;
    const bool named = !selected.empty() && !selection->qualifiers.empty();
    const auto& family = *std::ranges::find(schema.families, name, &FamilyDescriptor::name);
    const int kept = raw ? kAllVersions : family.max_versions;
    const int wanted = std::min(query.max_versions, kept);
    Judge judge(family, now);
    std::map<std::string_view, int> passed;
    int position = 0;
    for (const auto& [cell, file] : cells) {
      if (!judge.Shows(cell, query.TimeRangeOf(name), filter ? kept : wanted, raw, named)) continue;
      if (named && std::ranges::count(selection->qualifiers, cell.qualifier) == 0) continue;
      if (filter && filter->FilterCell(cell) != Filter::Code::kInclude) continue;
      if (filter && ++passed[cell.qualifier] > wanted) continue;
      const int index = position++ - query.store_offset;
      if (index >= 0 && (query.store_limit < 0 || index < query.store_limit)) {
        result.push_back(cell);
      }
    }
  }
  return result;
}

std::vector<std::vector<Cell>> TableModel::Scan(const hblite::Scan& scan) const {
  std::vector<std::string> keys;
  for (const auto& [row, families] : rows_) {
    if (InBounds(scan, row)) keys.push_back(row);
  }
  if (scan.reversed) std::ranges::reverse(keys);
  std::vector<std::vector<Cell>> results;
  int rows = 0;
  for (const std::string& row : keys) {
    const std::vector<Cell> cells = Read(row, scan, scan.raw);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (i == 0 || (scan.batch > 0 && i % scan.batch == 0)) results.emplace_back();
      results.back().push_back(cells[i]);
    }
    if (!cells.empty() && ++rows == scan.limit) break;
  }
  return results;
}

std::optional<std::vector<Cell>> TableModel::WriteIf(const Condition& condition,
                                                     std::span<const Mutation> group) {
  Query query;
  query.filter = condition.filter;
  query.time_range = condition.time_range;
  if (!condition.filter) query.columns.AddColumn(condition.family, condition.qualifier);
  const std::vector<Cell> found = Read(condition.row, query);
  bool holds = !found.empty();
  if (!condition.filter && condition.value.empty()) {
    holds = (found.empty() || found[0].value.empty()) != (condition.op == CompareOp::kNotEqual);
  } else if (!condition.filter && holds) {
    holds = Holds(condition.op, condition.value.compare(found[0].value));
  }
  if (!holds) return std::nullopt;
  return Write(group, found.empty() ? now : std::max(now, found[0].timestamp));
}

std::vector<Cell> TableModel::Write(std::span<const Mutation> group, std::int64_t put_time) {
  std::vector<Cell> writes;
  std::vector<Cell> returned;
  for (const Mutation& mutation : group) {
    if (mutation.kind() == Mutation::Kind::kDelete) {
      std::ranges::copy(Markers(mutation), std::back_inserter(writes));
      continue;
    }
    std::vector<Cell> cells(mutation.cells().begin(), mutation.cells().end());
    // This decides between two deltas of one column.
    if (mutation.kind() != Mutation::Kind::kPut) std::ranges::stable_sort(cells, SortsBefore);
    for (Cell cell : cells) {
      cell.row = mutation.row();
      cell.ttl_ms = mutation.ttl_ms;
      if (mutation.kind() != Mutation::Kind::kPut) {
        cell = returned.emplace_back(AddToOld(mutation, cell));
      }
      if (cell.timestamp == kLatestTimestamp) cell.timestamp = put_time;
      writes.push_back(cell);
    }
  }
  ++sequence_;
  for (const Cell& cell : writes) Insert(cell);
  return returned;
}

std::vector<Cell> TableModel::Column(const Cell& column, TimeRange range, int versions) const {
  Get get(column.row);
  get.AddColumn(column.family, column.qualifier).WithVersions(versions).time_range = range;
  return Read(get.row, get);
}

std::vector<Cell> TableModel::Markers(const Mutation& deletion) const {
  std::vector<Cell> markers(deletion.cells().begin(), deletion.cells().end());
  if (markers.empty()) {
    for (const FamilyDescriptor& family : schema.families) {
      markers.push_back(
          {.family = family.name, .timestamp = deletion.timestamp(), .type = kDeleteFamily});
    }
  }
  std::map<std::pair<std::string_view, std::string_view>, int> calls;
  for (Cell& marker : markers) {
    marker.row = deletion.row();
    if (marker.timestamp != kLatestTimestamp) continue;
    marker.timestamp = now;
    if (marker.type != kDelete) continue;
    const int call = ++calls[{marker.family, marker.qualifier}];
    const std::vector<Cell> versions = Column(marker, {}, call);
    if (std::ssize(versions) == call) marker.timestamp = versions.back().timestamp;
  }
  return markers;
}

Cell TableModel::AddToOld(const Mutation& mutation, Cell cell) {
  const std::vector<Cell> found = Column(cell, mutation.time_range, 1);
  if (found.empty()) {
    if (cell.timestamp == kLatestTimestamp) cell.timestamp = now;
    return cell;
  }
  const Cell& old = found[0];
  cell.timestamp = std::max(now, old.timestamp + 1);
  if (cell.ttl_ms == kNoTtl) cell.ttl_ms = old.ttl_ms;
  if (mutation.kind() == Mutation::Kind::kAppend) {
    cell.value = bytes_.Keep(std::string(old.value).append(cell.value));
    return cell;
  }
  if (old.value.size() != 8) throw Error(ErrorCode::kDoNotRetry, "Not a long");
  const auto sum = static_cast<std::uint64_t>(Bytes::ToLong(old.value)) + Bytes::ToLong(cell.value);
  cell.value = bytes_.Keep(Bytes::FromLong(static_cast<std::int64_t>(sum)));
  return cell;
}

void TableModel::Insert(const Cell& cell) {
  bytes_.Add(cell);
  Cell& kept = bytes_.cells().back();
  kept.sequence = sequence_;
  std::vector<Stored>& cells = rows_[std::string(cell.row)][std::string(cell.family)];
  const auto at = std::ranges::lower_bound(cells, kept, SortsBefore, &Stored::cell);
  if (at != cells.end() && !SortsBefore(kept, at->cell)) {
    at->cell = kept;  // The same key twice in one group.
  } else {
    cells.insert(at, {kept});
  }
}

TableModel::File TableModel::Merge(const Store& store, std::span<const File> inputs, bool major) {
  std::optional<std::int64_t> earliest_put;
  if (major && !inputs.empty()) {
    earliest_put = std::ranges::min_element(inputs, {}, &File::earliest_put)->earliest_put;
  }
  File output{.id = ++last_file_};
  for (auto& [row, families] : rows_) {
    if (!store.region.Contains(row)) continue;
    Judge judge(*std::ranges::find(schema.families, store.family, &FamilyDescriptor::name), now);
    std::vector<Stored>& cells = families[store.family];
    for (const auto& [cell, file] : std::exchange(cells, {})) {
      if (std::ranges::find(inputs, file, &File::id) == inputs.end()) {
        cells.push_back({cell, file});
      } else if (judge.Keeps(cell, earliest_put)) {
        cells.push_back({cell, output.id});
        if (output.cells++ == 0) output.start_row = row;
        output.end_row = row + '\0';
        output.newest = std::max(output.newest, cell.timestamp);
        const bool lasts = cell.ttl_ms == kNoTtl || cell.timestamp > kLatestTimestamp - cell.ttl_ms;
        output.last_alive =
            std::max(output.last_alive, lasts ? kLatestTimestamp : cell.timestamp + cell.ttl_ms);
        if (!cell.is_marker()) output.earliest_put = std::min(output.earliest_put, cell.timestamp);
      }
    }
  }
  return output;
}

bool TableModel::IsWhollyExpired(const Store& store, const File& file) const {
  const auto family = std::ranges::find(schema.families, store.family, &FamilyDescriptor::name);
  return file.last_alive < now || (family->min_versions == 0 && family->ttl_seconds != kForever &&
                                   file.newest < now - family->ttl_seconds * std::int64_t{1000});
}

}  // namespace hblite::test
