// A cell is copied with its own timestamp, so writing it again changes nothing. That is all that a
// resume needs: it starts from the last row that was known to be durable.
#include "cli/copy/copy.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <set>

#include "cli/common/signals.h"
#include "cli/common/store.h"
#include "cli/copy/check.h"
#include "cli/copy/journal.h"
#include "cli/transfer/progress.h"
#include "cli/transfer/selection.h"
#include "hblite/buffered_mutator.h"
#include "hblite/bytes.h"

namespace hblite::cli {
namespace {

// Rows are read in pieces, so that the widest takes no more memory than this many cells.
constexpr int kCellsPerPiece = 16;
constexpr std::size_t kBytesPerCheckpoint = 16 << 20;

// A family that keeps deleted cells shows them to a read of the past, so they and their markers are
// copied too, in a pass of their own.
enum Pass { kVisibleCells, kRawCells, kVerification };

// Unlike fmt::print, this does not throw if the reader has gone.
void Say(std::FILE* to, const std::string& line) {
  std::fputs((line + "\n").c_str(), to);
  std::fflush(to);
}

// A bar on a terminal, and a line now and then in a log.
class Meter {
 public:
  Meter(const std::string& label, std::uint64_t total)
      : label_(label), bar_(label, total, "cells") {}

  void Set(std::uint64_t cells) {
    if (cells < next_) return;
    next_ = cells + 256;
    bar_.Set(cells);
    const auto now = std::chrono::steady_clock::now();
    if (now - logged_ < std::chrono::seconds(10)) return;
    logged_ = now;
    if (isatty(STDERR_FILENO) == 0) Say(stderr, fmt::format("{}: {} cells", label_, cells));
  }

 private:
  const std::string label_;
  transfer::Progress bar_;
  std::uint64_t next_ = 0;
  std::chrono::steady_clock::time_point logged_ = std::chrono::steady_clock::now();
};

struct Job {
  const CopyOptions& options;
  const Connection& source;
  const Connection& destination;
  const CopyJournal& journal;
  const Scan& range;
};

class TableCopy {
 public:
  // Throws if the table cannot or may not be copied, with nothing written.
  TableCopy(const Job& job, const std::string& name)
      : job_(job),
        name_(name),
        schema_(job.source.admin().DescribeTable(name)),
        from_(job.source.table(name)),
        to_(job.destination.table(name)),
        exists_(job.destination.admin().TableExists(name)) {
    if (!exists_) return;
    const std::optional<CopyPosition> saved = job.journal.Find(name);
    if (saved && HasWitness(*saved)) {
      position_ = *saved;
    } else if (saved && saved->created && to_.Scan(Scan().WithBatch(1)).Next() == nullptr) {
      position_.created = true;
    } else if (!job.options.into_existing) {
      throw Error(ErrorCode::kTableExists,
                  fmt::format("Table {} already exists in {}, so nothing was copied. To write into "
                              "it, add --into-existing",
                              name, job.options.destination));
    }
    const auto families = job.destination.admin().DescribeTable(name).families;
    for (const FamilyDescriptor& family : schema_.families) {
      if (std::ranges::count(families, family.name, &FamilyDescriptor::name) > 0) continue;
      throw Error(ErrorCode::kNoSuchColumnFamily,
                  fmt::format("Table {} in {} lacks the family {}", name, job.options.destination,
                              Bytes::ToStringBinary(family.name)));
    }
  }

  // False if the copy differs.
  bool Run() {
    if (!exists_) Create();
    if (position_.pass > 0 || !position_.row.empty()) {
      Report(position_.row.empty()
                 ? "resuming"
                 : fmt::format("resuming at row {}", Bytes::ToStringBinary(position_.row)));
    }
    if (position_.pass < kVerification) SetReadOnly(false);
    for (; position_.pass < kVerification; Advance(position_.pass + 1)) CopyCells();
    SetReadOnly(true);
    Report(fmt::format("copied {} cells", cells_));
    return !job_.options.verify || Verify();
  }

  // The next run may still write into the table, but takes nothing in it on trust.
  void StartOver() { Advance(kVisibleCells); }

 private:
  void Report(const std::string& text) const { Say(stdout, name_ + ": " + text); }

  void SetReadOnly(bool read_only) const {
    if (!position_.created || !schema_.read_only) return;
    TableDescriptor made = job_.destination.admin().DescribeTable(name_);
    if (std::exchange(made.read_only, read_only) == read_only) return;
    job_.destination.admin().ModifyTable(made);
  }

  void Advance(std::int64_t pass) {
    position_.pass = pass;
    position_.row.clear();
    job_.journal.Save(name_, position_);
  }

  [[nodiscard]] bool HasWitness(const CopyPosition& saved) const try {
    if (saved.witness_row.empty()) return false;
    Scan scan;
    scan.WithStartRow(saved.witness_row).WithStopRow(saved.witness_row, /*inclusive=*/true);
    scan.AddFamily(saved.witness_family).WithTimestamp(saved.witness_timestamp);
    for (const Row& row : to_.Scan(scan.Raw().WithBatch(kCellsPerPiece))) {
      if (std::ranges::count(row, saved.witness_qualifier, &Cell::qualifier) > 0) return true;
    }
    return false;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNoSuchColumnFamily) throw;
    return false;
  }

  void Create() {
    const Scan& range = job_.range;
    std::vector<std::string> split_keys;
    for (RegionInfo& region : job_.source.admin().GetRegions(name_)) {
      if (region.start_key > range.start_row &&
          (range.stop_row.empty() || region.start_key < range.stop_row)) {
        split_keys.push_back(std::move(region.start_key));
      }
    }
    TableDescriptor writable = schema_;
    writable.read_only = false;
    position_.created = true;
    job_.journal.Save(name_, position_);
    try {
      job_.destination.admin().CreateTable(writable, std::move(split_keys));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kTimeout) throw;
      job_.journal.Erase(name_);
      throw Error(error.code(), fmt::format("Cannot create table {}: {}. You can create it as you "
                                            "want it, and add --into-existing",
                                            name_, error.what()));
    }
  }

  void CopyCells() {
    const transfer::LosslessScans scans = transfer::ScansOf(schema_, job_.range);
    if (position_.pass == kVisibleCells) {
      for (const std::string& note : scans.notes) Report(note);
    }
    Scan scan = position_.pass == kRawCells ? scans.raw : scans.visible;
    if (scan.columns.families().empty()) return;
    if (!position_.row.empty()) scan.WithStartRow(position_.row);
    Meter meter("Copying " + name_, 0);
    BufferedMutator writer(to_, {.flush_interval = {}});
    std::size_t bytes = 0;
    for (const Row& piece : from_.Scan(scan)) {
      // The first cell of all is named before it is written, so that the table is ours at any time.
      const bool first = position_.witness_row.empty();
      if (first) Checkpoint(piece);
      bytes += Write(piece, writer);
      cells_ += piece.size();
      meter.Set(cells_);
      if (!first && bytes < kBytesPerCheckpoint && CaughtSignal() == 0) continue;
      writer.Flush();
      Checkpoint(piece);
      bytes = 0;
      CheckInterrupt();
    }
    writer.Flush();
  }

  // Returns the bytes. The table's own durability may be too weak for a checkpoint to hold.
  static std::size_t Write(const Row& piece, BufferedMutator& writer) {
    std::size_t bytes = 0;
    Put put(piece.key());
    Delete markers(piece.key());
    for (const Cell& cell : piece) {
      (cell.is_marker() ? static_cast<Mutation&>(markers) : put).AddCell(cell);
      bytes += cell.serialized_bytes();
    }
    for (Mutation* mutation : std::initializer_list<Mutation*>{&put, &markers}) {
      mutation->durability = Durability::kFsyncWal;
      if (!mutation->cells().empty()) writer.Mutate(std::move(*mutation));
    }
    return bytes;
  }

  void Checkpoint(const Row& piece) {
    // A cell that will soon expire is a poor witness, unless there is no other.
    const Cell& cell = piece.cells().front();
    if (position_.witness_row.empty() || cell.ttl_ms == kNoTtl) {
      position_.witness_row = cell.row;
      position_.witness_family = cell.family;
      position_.witness_qualifier = cell.qualifier;
      position_.witness_timestamp = cell.timestamp;
    }
    position_.row = cell.row;
    job_.journal.Save(name_, position_);
  }

  bool Verify() {
    Comparison result;
    {
      Scan scan = job_.range;
      for (const FamilyDescriptor& family : schema_.families) scan.AddFamily(family.name);
      Meter meter("Verifying " + name_, exists_ ? 0 : cells_);
      result = Compare(from_, to_, schema_, scan, position_.created, [&](std::uint64_t cells) {
        CheckInterrupt();
        meter.Set(cells);
      });
    }
    if (result.differences == 0) {
      Report(fmt::format("verified {} rows, {} cells", result.rows, result.cells));
      return true;
    }
    Say(stderr,
        fmt::format("hblite: {}: the copy differs in {} cells:", name_, result.differences));
    for (const std::string& example : result.examples) Say(stderr, "  " + example);
    Say(stderr, position_.created
                    ? "Either table may have been written to meanwhile. Copy the clone of a "
                      "snapshot, or accept that with --no-verify"
                    : "The table's own cells, deletes, VERSIONS or TTL may hide them, or the "
                      "source was written to meanwhile");
    return false;
  }

  const Job& job_;
  const std::string name_;
  const TableDescriptor schema_;
  const Table from_;
  const Table to_;
  const bool exists_;  // Before this run.
  CopyPosition position_;
  std::uint64_t cells_ = 0;
};

struct Selection {
  std::set<std::string> tables;
  std::set<std::string> namespaces;
};

Selection Select(const Admin& source, const std::vector<std::string>& patterns) {
  Selection chosen;
  for (const std::string& pattern : patterns) {
    if (pattern.ends_with(":*")) {
      chosen.namespaces.insert(
          source.DescribeNamespace(pattern.substr(0, pattern.size() - 2)).name);
    } else {
      chosen.tables.insert(TableName::Parse(pattern).ToString());
    }
  }
  if (patterns.empty()) {
    for (const auto& each : source.ListNamespaces()) chosen.namespaces.insert(each.name);
    chosen.namespaces.erase("hbase");
  }
  for (const std::string& table : source.ListTables()) {
    if (chosen.namespaces.contains(TableName::Parse(table).name_space)) chosen.tables.insert(table);
  }
  for (const std::string& table : chosen.tables) {
    chosen.namespaces.insert(TableName::Parse(table).name_space);
    if (source.IsTableEnabled(table)) continue;
    throw Error(ErrorCode::kTableNotEnabled,
                fmt::format("Table {} is disabled. Enable it, or name the tables to copy", table));
  }
  return chosen;
}

bool CopyAll(const Job& job, Selection chosen) {
  std::vector<TableCopy> copies;
  copies.reserve(chosen.tables.size());
  for (const std::string& table : chosen.tables) copies.emplace_back(job, table);
  const Admin admin = job.destination.admin();
  for (const auto& each : admin.ListNamespaces()) chosen.namespaces.erase(each.name);
  for (const std::string& name : chosen.namespaces) {
    admin.CreateNamespace(job.source.admin().DescribeNamespace(name));
  }
  bool same = true;
  for (TableCopy& copy : copies) {
    CheckInterrupt();
    same = copy.Run() && same;
  }
  if (chosen.tables.empty()) Say(stdout, "There is no table to copy");
  if (!same) {
    for (TableCopy& copy : copies) copy.StartOver();
    return false;
  }
  for (const std::string& table : chosen.tables) job.journal.Erase(table);
  return true;
}

// A budget is for the side that is a folder.
Connection OpenSide(const CopyOptions& options, const std::string& store, bool create) {
  const bool any_folder = !IsUrl(options.source) || !IsUrl(options.destination);
  Options own = options.store;
  if (IsUrl(store) && any_folder) own = {.configuration = options.store.configuration};
  if (!create && any_folder) own.disk_budget_bytes = 0;
  own.manual_maintenance = !create;
  return OpenStore(store, own, create);
}

}  // namespace

int RunCopy(const CopyOptions& options) {
  Scan range = transfer::RangeOf(options.start_row, options.stop_row);
  range.WithAllVersions().WithBatch(kCellsPerPiece);
  std::error_code missing;
  if (options.source == options.destination ||
      std::filesystem::equivalent(options.source, options.destination, missing)) {
    throw Error(ErrorCode::kIllegalArgument, "SRC and DST are the same store");
  }

  const Connection source = OpenSide(options, options.source, /*create=*/false);
  Selection chosen = Select(source.admin(), options.tables);
  const CopyJournal journal(options);
  Connection destination = OpenSide(options, options.destination, /*create=*/true);
  CatchSignals();
  try {
    const bool same = CopyAll({options, source, destination, journal, range}, std::move(chosen));
    destination.Close();
    return same ? 0 : 1;
  } catch (const Error& error) {
    if (CaughtSignal() == 0) throw;
    throw Error(error.code(), "Interrupted. The same command resumes the copy");
  }
}

}  // namespace hblite::cli
