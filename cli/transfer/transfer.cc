#include "cli/transfer/transfer.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <future>

#include "cli/shell/refuse.h"
#include "cli/transfer/formats.h"
#include "cli/transfer/pipeline.h"
#include "cli/transfer/progress.h"
#include "cli/transfer/selection.h"
#include "model/attribute.h"

namespace hblite::transfer {
namespace {

using shell::Invalid;

// A local write is quickest if its puts stay in the CPU's cache. A remote one has a sync to share.
constexpr std::size_t kLocalChunkBytes = 64 << 10;
constexpr std::size_t kRemoteChunkBytes = 1 << 20;

// Rows bypass the log of a local store, so they are committed by a flush after this many bytes.
constexpr std::uint64_t kCommitBytes = 512 << 20;

// Nothing runs beside the last flush, so one that starts this far from the end keeps it short.
constexpr std::uint64_t kTailBytes = 16 << 20;

// Puts keep their memory for the next batch, until that could have grown with this many bytes.
constexpr std::size_t kReuseBytes = 4 << 20;

// Many systems keep /tmp in memory.
std::string TemporaryFolder() {
  const char* folder = std::getenv("TMPDIR");
  if (folder != nullptr && *folder != '\0') return folder;
  return access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

int OpenNameless() {
  std::string path = TemporaryFolder() + "/hblite-import-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

std::size_t MaxCellBytes(const Target& target, const Attributes& configuration) {
  constexpr std::string_view kKey = "hbase.server.keyvalue.maxsize";
  const Attributes& keys = target.table && target.table->attributes.contains(kKey)
                               ? target.table->attributes
                               : configuration;
  const auto given = keys.find(kKey);
  if (given == keys.end()) return 10 << 20;
  const std::int64_t bytes = ParseInteger(kKey, given->second, -1, INT64_MAX);
  return bytes > 0 ? bytes : SIZE_MAX;
}

std::int64_t NowMillis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

TableDescriptor DescribeEnabled(const Admin& admin, const std::string& name) {
  if (!admin.IsTableEnabled(name)) {
    throw Error(ErrorCode::kTableNotEnabled, fmt::format("Table {} is disabled", name));
  }
  return admin.DescribeTable(name);
}

// Where a table that exists would keep less than the one that was exported.
void NoteLosses(const TableDescriptor& exported, const TableDescriptor& table, Summary& summary) {
  for (const FamilyDescriptor& family : table.families) {
    const auto source = std::ranges::find(exported.families, family.name, &FamilyDescriptor::name);
    if (source == exported.families.end() || (source->max_versions <= family.max_versions &&
                                              source->ttl_seconds <= family.ttl_seconds)) {
      continue;
    }
    summary.notes.push_back(
        fmt::format("Family {} has a lower VERSIONS or TTL than in the file, so it may hide cells",
                    shell::Quoted(family.name)));
  }
}

}  // namespace

Import::Import(const Connection* db, const Options& options)
    : options_(options),
      input_(options, /*quoted=*/options.Separator() != 0 && !options.no_quotes),
      spool_(OpenNameless(), "a temporary file in " + TemporaryFolder() + " (TMPDIR)", "create") {
  TableName::Parse(options.table);
  table_exists_ = db != nullptr && db->admin().TableExists(options.table);
  if (table_exists_) {
    target_.table = DescribeEnabled(db->admin(), options.table);
    if (target_.table->read_only) Invalid("Table {} is read only", options.table);
  }
  target_.timestamp = options.timestamp.value_or(NowMillis());
  if (target_.timestamp < 0 || target_.timestamp == kLatestTimestamp) {
    Invalid("--timestamp takes milliseconds since 1970, not {}", target_.timestamp);
  }
  reader_ = options.Separator() != 0 ? NewCsvReader(input_, options, target_)
                                     : NewJsonReader(input_, options, target_);
  if (!table_exists_ && reader_->schema.families.empty()) {
    throw Error(ErrorCode::kTableNotFound,
                fmt::format("Table {} does not exist, and the file has no schema to make it from",
                            options.table));
  }
  if (table_exists_ && reader_->needs_end) NoteLosses(reader_->schema, *target_.table, summary_);
  target_.max_cell_bytes = MaxCellBytes(target_, options.configuration);
  const bool local = db == nullptr || db->is_embedded();
  Check(options.chunk_bytes != 0 ? options.chunk_bytes
        : local                  ? kLocalChunkBytes
                                 : kRemoteChunkBytes);
}

void Import::Check(std::size_t chunk_bytes) {
  struct Item {
    Chunk chunk;
    Batch batch;
  };
  Progress progress("Checking", input_.size(), "bytes");
  std::uint64_t bytes = 0;
  std::uint64_t empty_rows = 0;
  std::uint64_t end_line = 0;
  std::uint64_t total_line = 0;
  const auto parse = [&](Item& item) {
    item.batch.Clear();
    item.batch.counts.last_line = item.chunk.last_line;
    reader_->Parse(item.chunk, item.batch);
  };
  const auto keep = [&](Item& item) {
    const Batch::Counts& counts = item.batch.counts;
    if (end_line != 0 && counts.rows + counts.empty_rows + counts.end_line > 0) {
      throw input_.At(end_line,
                      {ErrorCode::kIllegalArgument, "The file goes on after its end line"});
    }
    end_line = std::max(end_line, counts.end_line);
    summary_.rows += counts.rows;
    summary_.cells += counts.cells;
    empty_rows += counts.empty_rows;
    total_line = std::max(total_line, counts.total_line);
    spool_bytes_ += item.batch.size();
    if (counts.rows > 0) item.batch.WriteTo(spool_, options_);
    progress.Set(bytes += item.chunk.text.size());
  };
  Pipeline<Item>::Run(
      {[&](Item& item) { return input_.Next(item.chunk, chunk_bytes); }, parse, keep});
  if (reader_->needs_end && end_line == 0) {
    throw input_.At(input_.line() - 1,
                    {ErrorCode::kIllegalArgument,
                     R"(The file was cut short: its last line is not {"end":true})"});
  }
  if (total_line != 0) {
    summary_.notes.push_back(fmt::format(
        "Line {} has the key Total, and is stored as a row like any other", total_line));
  }
  if (empty_rows > 0) {
    summary_.notes.push_back(fmt::format(
        "{} line(s) had a row key and no value, which leaves nothing to store", empty_rows));
  }
}

void Import::CreateTable(const Admin& admin) {
  TableDescriptor table = reader_->schema;
  table.name = options_.table;
  table.read_only = false;
  const std::string name_space = TableName::Parse(table.name).name_space;
  const std::vector<NamespaceDescriptor> known = admin.ListNamespaces();
  const bool is_new =
      std::ranges::find(known, name_space, &NamespaceDescriptor::name) == known.end();
  if (is_new) admin.CreateNamespace({.name = name_space});
  try {
    admin.CreateTable(table, reader_->split_keys);
  } catch (const Error&) {
    if (is_new) admin.DeleteNamespace(name_space);
    throw;
  }
  std::string note = fmt::format("Created table {} with", table.name);
  for (const FamilyDescriptor& family : table.families) note += " " + shell::Quoted(family.name);
  summary_.notes.insert(summary_.notes.begin(), note);
}

void Import::WriteRows(const Connection& db) {
  struct Item {
    Batch batch;
    std::vector<Put> puts;
    std::size_t filled = 0;
    std::vector<Delete> deletes;
    std::size_t reused_bytes = 0;
  };
  // A cluster can lose a server and carry on, so there only the log makes a write safe.
  const bool local = db.is_embedded();
  const Durability own = target_.table ? target_.table->durability : Durability::kUseDefault;
  const bool lax = own == Durability::kSkipWal || own == Durability::kAsyncWal;
  const Durability durability = local ? Durability::kSkipWal : lax ? Durability::kSyncWal : own;
  const Table table = db.table(options_.table);
  Progress progress("Writing ", summary_.rows, "rows");
  std::uint64_t rows = 0;
  std::uint64_t uncommitted_bytes = 0;
  std::uint64_t bytes_left = spool_bytes_;
  const bool flushes_early = local && spool_bytes_ > kTailBytes / 4;
  std::future<void> early_flush;  // If it fails, the last flush tries again.
  const auto build = [&](Item& item) {
    if (item.reused_bytes > kReuseBytes) {
      item.puts.clear();
      item.reused_bytes = 0;
    }
    item.reused_bytes += item.batch.size();
    item.filled = item.batch.MakeMutations(reader_->columns, durability, item.puts, item.deletes);
  };
  const auto write = [&](Item& item) {
    if (!item.deletes.empty()) table.Delete(item.deletes);
    table.Put(std::span(item.puts).first(item.filled));
    written_line_ = item.batch.counts.last_line;
    progress.Set(rows += item.batch.counts.rows);
    bytes_left -= item.batch.size();
    if (flushes_early && !early_flush.valid() &&
        bytes_left < std::min(spool_bytes_ / 2, kTailBytes)) {
      early_flush = std::async(std::launch::async, [&] { db.admin().Flush(options_.table); });
    }
    if (local && (uncommitted_bytes += item.batch.size()) < kCommitBytes) return;
    if (local) db.admin().Flush(options_.table);
    uncommitted_bytes = 0;
    committed_line_ = written_line_;
  };
  spool_.Check(lseek(spool_.descriptor(), 0, SEEK_SET) == 0, "read");
  Pipeline<Item>::Run(
      {[&](Item& item) { return item.batch.ReadFrom(spool_, options_); }, build, write});
}

Summary Import::Write(const Connection& db) {
  const Admin admin = db.admin();
  if (!table_exists_) CreateTable(admin);
  std::optional<Error> failure;
  try {
    WriteRows(db);
  } catch (const Error& error) {
    failure = error;
  }
  try {
    if (committed_line_ != written_line_) admin.Flush(options_.table);
    committed_line_ = written_line_;
    if (!failure && !table_exists_ && reader_->schema.read_only) {
      TableDescriptor table = admin.DescribeTable(options_.table);
      table.Set("READONLY", "true");
      admin.ModifyTable(table);
    }
  } catch (const Error& error) {
    if (!failure) failure = error;
  }
  if (!failure) return summary_;
  throw Error(failure->code(),
              fmt::format("{}\n{}; later rows may be there too. To go on, add --from-line {} "
                          "--timestamp {}",
                          failure->what(),
                          committed_line_ == 0
                              ? "No line was committed"
                              : fmt::format("The last line committed is {}", committed_line_),
                          std::max(committed_line_ + 1, options_.from_line), target_.timestamp));
}

Summary Export(const Connection& db, const Options& options) {
  const auto write = options.Separator() != 0 ? WriteCsv : WriteJson;
  DescribeEnabled(db.admin(), options.table);
  const Scan scan = RangeOf(options.start_row, options.stop_row);
  Output output(options);
  Summary summary = write(db, scan, options, output);
  output.Commit();
  return summary;
}

}  // namespace hblite::transfer
