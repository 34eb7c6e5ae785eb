// The log, the manifest and the blocks of a store file. Each harness gives its input true
// checksums, puts it among the sample's files, and then opens and uses the store.
#include <algorithm>
#include <optional>

#include "io/folder.h"
#include "manifest/manifest.h"
#include "storage/sst.h"
#include "storage/store_file.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/sample.h"
#include "wal/log_reader.h"

namespace hblite::fuzz {
namespace {

constexpr int kMostRows = 10'000;  // Far more than an input has room for.

std::string ReadAll(const Table& table, const Scan& scan) {
  std::string text;
  int rows = 0;
  for (const Row& row : table.Scan(scan)) {
    Require(++rows < kMostRows, "a scan ends");
    for (const Cell& cell : row) text.append(cell.row).append(cell.qualifier).append(cell.value);
  }
  return text;
}

void Use(const Connection& store, const std::string& name) {
  const Admin admin = store.admin();
  const Table table = store.table(name);
  if (!admin.IsTableEnabled(name)) admin.EnableTable(name);
  const std::string family = admin.DescribeTable(name).families.at(0).name;
  ReadAll(table, Scan());
  ReadAll(table, Scan().Raw().WithAllVersions().WithBatch(3));
  ReadAll(table, Scan().Reversed());
  ReadAll(table, Scan().WithStartRow("c").AddColumn(family, "q").AddColumn(family, "y"));
  for (const char* row : {"b", "d", "e", "y"}) {
    std::ignore = table.Get(Get(row).WithAllVersions());
    std::ignore = table.Get(Get(row).AddColumn(family, "q"));
  }
  std::ignore = admin.GetRegionMetrics(name);
  table.Put(Put("b").Add(family, "q", "last"));
  admin.Flush(name);
  admin.MajorCompact(name);
  ReadAll(table, Scan());
}

// False if the store is refused. `may_fail` says which errors are proper after that.
bool OpenAndUse(const Options& options, bool (*may_fail)(ErrorCode)) {
  std::optional<Connection> store;
  try {
    store = Connection::Open(kFolder, options);
    for (const std::string& name : store->admin().ListTables()) Use(*store, name);
    store->Close();
    return true;
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    const bool is_refusal = code == ErrorCode::kCorruption || code == ErrorCode::kNotAStore ||
                            code == ErrorCode::kNewerFormat;
    if (store ? !may_fail(code) : !is_refusal) throw;
    return false;
  }
}

enum RecordFile { kRecord = 1, kLooseBytes };
enum RecordField { kSequence = 1, kSyncedOffset, kPayload };

void AppendRecords(std::string_view input, std::uint64_t file_number, std::string& file) {
  for (const Field& field : FieldsOf(input)) {
    if (field.number != kRecord) {
      file += field.bytes;
      continue;
    }
    Encoder record;
    wal::Position position{file_number, file.size()};
    wal::EncodeRecord(
        Find(field.bytes, kSequence).integer, Find(field.bytes, kSyncedOffset).integer,
        [&](Encoder& out) { out.Bytes(Find(field.bytes, kPayload).bytes); }, position, record);
    file += record.view();
  }
}

std::vector<std::string> SeedsOfRecords(std::string_view file, wal::Position start) {
  std::string input;
  wal::LogReader reader("sample", file, start);
  while (const std::optional<wal::Record> record = reader.Next()) {
    input += Sized(kRecord, Integer(kSequence, record->sequence) +
                                Integer(kSyncedOffset, record->synced_offset) +
                                Sized(kPayload, record->payload));
  }
  return {input, input + Sized(kLooseBytes, "a torn tail")};
}

const Image::value_type& SampleLog() {
  return *std::ranges::find_if(CrashedSample(),
                               [](const auto& file) { return file.first.ends_with(".log"); });
}

// A log that recovery accepts leaves a sound store.
bool RunLog(std::string_view input) {
  Image image = CrashedSample();
  const std::string& name = SampleLog().first;
  AppendRecords(input, std::stoull(name), image[name] = "");
  return OpenAndUse(OptionsOver(image), [](ErrorCode) { return false; });
}

std::vector<std::string> LogSeeds() {
  return SeedsOfRecords(SampleLog().second, {std::stoull(SampleLog().first), 0});
}

const std::string& SampleManifest() { return CrashedSample().at(std::string(io::kManifestName)); }

// Its first line ends in the number that seeds its checksums.
wal::Position StartOfEdits() {
  const std::size_t end = SampleManifest().find('\n');
  return {std::stoull(SampleManifest().substr(SampleManifest().rfind(' ', end))), end + 1};
}

// An edit can make a table read-only, say, so any error may be proper.
bool RunManifest(std::string_view input) {
  Image image = CrashedSample();
  std::string& manifest = image[std::string(io::kManifestName)];
  manifest.resize(StartOfEdits().offset);
  AppendRecords(input, StartOfEdits().file_number, manifest);
  return OpenAndUse(OptionsOver(image), [](ErrorCode) { return true; });
}

std::vector<std::string> ManifestSeeds() {
  std::vector<std::string> seeds = SeedsOfRecords(SampleManifest(), StartOfEdits());
  const std::string edit = manifest::EncodeEdit({.namespaces = {{.name = "other"}},
                                                 .dropped_namespaces = {"n"},
                                                 .dropped_snapshots = {"s"},
                                                 .switches_off = 1});
  seeds.push_back(seeds[0] + Sized(kRecord, Sized(kPayload, edit)));
  return seeds;
}

enum EntryField { kPlace = 1, kEntryBytes };

struct SampleFile {
  manifest::State state;
  storage::FileInfo info;  // Of the family "f".
  storage::SstOptions sst_options{};
};

const SampleFile& TheSampleFile() {
  static const SampleFile kFile = [] {
    const Options options = OptionsOver(ClosedSample());
    const manifest::State state = manifest::Manifest({*options.file_system, kFolder}).state();
    return SampleFile{state, state.regions.begin()->second.stores.at(0).files.at(0).info};
  }();
  return kFile;
}

bool RunBlock(std::string_view input) {
  std::map<std::uint32_t, std::string> entries;
  for (const Field& field : FieldsOf(input)) {
    entries[static_cast<std::uint32_t>(Find(field.bytes, kPlace).integer)] =
        Find(field.bytes, kEntryBytes).bytes;
  }
  if (!entries.contains(storage::kTopIndexEntry)) return false;

  const Options options = OptionsOver(ClosedSample());
  const io::Folder folder(*options.file_system, kFolder);
  const SampleFile& sample = TheSampleFile();
  storage::FileInfo info = sample.info;
  storage::SstWriter writer(sample.sst_options, folder, info, Compression::kNone);
  for (const auto& [entry, bytes] : entries) writer.Add(entry, bytes);
  writer.Finish();

  manifest::State state = sample.state;
  state.snapshots.clear();
  for (auto& [id, region] : state.regions) region.stores[0].files[0].info = info;
  manifest::Manifest(folder, state).Close();
  return OpenAndUse(options, [](ErrorCode code) { return code == ErrorCode::kCorruption; });
}

std::vector<std::string> BlockSeeds() {
  const Options options = OptionsOver(ClosedSample());
  const storage::SstReader reader(TheSampleFile().sst_options, {*options.file_system, kFolder},
                                  TheSampleFile().info, 0);
  std::string input;
  std::uint32_t runs = 0;
  const auto add = [&](std::uint32_t entry) {
    reader.Read(entry, [&](std::string_view bytes) {
      input += Sized(1, Integer(kPlace, entry) + Sized(kEntryBytes, bytes));
      if (entry == storage::kIndexPlace) runs = storage::Block(bytes).runs();
    });
  };
  for (const auto entry : {storage::kTopIndexEntry, storage::kBloomPlace, storage::kIndexPlace}) {
    add(entry);
  }
  for (std::uint32_t place = 0; place < runs; ++place) add(place);
  return {input};
}

}  // namespace

const Target kLog{"log", RunLog, LogSeeds, true};
const Target kManifest{"manifest", RunManifest, ManifestSeeds, true};
const Target kBlock{"block", RunBlock, BlockSeeds, true};

}  // namespace hblite::fuzz
