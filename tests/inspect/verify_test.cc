// Verify, salvage and dump, over every kind of damage to one small store.
#include "hblite/verify.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <set>
#include <sstream>

#include "hblite/connection.h"
#include "hblite/dump.h"
#include "inspect/sst_walk.h"
#include "manifest/manifest.h"
#include "tests/engine/fakes.h"
#include "tests/engine/random.h"
#include "tests/engine/workload.h"
#include "tests/inspect/disk.h"

namespace hblite::test {
namespace {

using inspect::SstPiece;

Options On(std::shared_ptr<FileSystem> disk) {
  Options options = ManualOptions();
  options.file_system = std::move(disk);
  options.warn = [](std::string_view) {};
  options.configuration["hbase.regionserver.hlog.blocksize"] = "1000";
  return options;
}

// All that a user could see of a store.
struct Contents {
  struct Place {
    std::string table;
    std::string snapshot;
    std::string family;
    std::string row;

    bool operator==(const Place&) const = default;
    bool operator<(const Place& other) const {
      return std::tie(table, snapshot, family, row) <
             std::tie(other.table, other.snapshot, other.family, other.row);
    }
  };

  Contents(const std::shared_ptr<FileSystem>& disk, const std::string& folder) {
    const Connection db = Connection::Open(folder, On(disk));
    const Admin admin = db.admin();
    for (const NamespaceDescriptor& name_space : admin.ListNamespaces()) {
      schema += name_space.name + Text(name_space.configuration);
    }
    for (const std::string& table : admin.ListTables()) Add(db, table, {table, "", "", ""});
    int clones = 0;
    for (const SnapshotDescription& snapshot : admin.ListSnapshots()) {
      const std::string clone = fmt::format("clone{}", ++clones);
      admin.CloneSnapshot(snapshot.name, clone);
      Add(db, clone, {snapshot.table, snapshot.name, "", ""});
    }
  }

  static std::string Text(const Attributes& attributes) {
    std::string text = " ";
    for (const auto& [key, value] : attributes) text += fmt::format("{}={} ", key, value);
    return text;
  }

  void Add(const Connection& db, const std::string& table, Place place) {
    const Admin admin = db.admin();
    schema += fmt::format("\n{} {} {} ", place.table, place.snapshot, admin.IsTableEnabled(table));
    if (!admin.IsTableEnabled(table)) admin.EnableTable(table);
    for (const FamilyDescriptor& family : admin.DescribeTable(table).families) {
      schema += family.name + Text(family.ToAttributes());
    }
    for (const RegionInfo& region : admin.GetRegions(table)) schema += "|" + region.start_key;
    for (const bool raw : {false, true}) {
      for (const Row& row : db.table(table).Scan(Scan().Raw(raw).WithAllVersions())) {
        place.row = row.key();
        for (const Cell& cell : row) {
          place.family = cell.family;
          cells[place] += fmt::format("{} {} {} {} {} {}\n", raw, cell.qualifier, cell.timestamp,
                                      NameOf(cell.type), cell.ttl_ms, cell.value);
          if (raw && !cell.is_marker()) values.emplace(cell.value);
        }
      }
    }
  }

  std::string schema;
  std::map<Place, std::string> cells;
  std::set<std::string> values;
};

Contents ContentsOf(const Files& files) {
  const std::shared_ptr<FileSystem> disk = NewMemoryFileSystem(1 << 30);
  WriteFiles(*disk, "copy", files);
  return {disk, "copy"};
}

// As a crash leaves it: shared files, a snapshot, a dropped table, markers, and several logs.
Files MakeSample() {
  const Options options = On(NewMemoryFileSystem(1 << 30));
  Connection db = Connection::Open("store", options);
  FamilyDescriptor plain{.name = "a", .max_versions = 2};
  FamilyDescriptor packed{
      .name = "b", .compression = Compression::kLz4, .bloom = BloomType::kRowCol};
  for (FamilyDescriptor* family : {&plain, &packed}) family->Set("BLOCKSIZE", "1024");
  db.admin().CreateNamespace({"ns", {{"owner", "ann"}}});
  db.admin().CreateTable({.name = "ns:t", .families = {plain, packed}});
  int writes = 0;
  const auto put = [&](int row, std::int64_t timestamp, std::size_t size) {
    const auto value = [&] {
      return fmt::format("{:.<{}}", fmt::format("value{}", ++writes), size);
    };
    db.table("ns:t").Put(
        Put(fmt::format("r{:02}", row), timestamp).Add("a", "q", value()).Add("b", "q", value()));
  };
  for (int row = 0; row < 20; ++row) put(row, 10, 130);
  db.admin().Snapshot({.name = "before", .table = "ns:t"});
  db.Close();
  db = Connection::Open("store", options);
  db.admin().Split("ns:t", "r09");
  db.admin().CreateTable({.name = "gone", .families = {{.name = "f"}}});
  db.table("ns:t").Delete(Delete("r03").AddColumns("a", "q", 15));
  db.table("ns:t").Put(Put("r04", 20).Add("a", "q", "flushed").WithTtl(1'000'000));
  db.admin().Flush("ns:t");
  db.table("gone").Put(Put("r", 1).Add("f", "q", "dropped"));
  db.admin().DisableTable("gone");
  db.admin().DeleteTable("gone");
  db.table("ns:t").Delete(Delete("r12", 15));
  for (int row = 5; row < 20; row += 2) put(row, 30, 30);
  db.table("ns:t").Put(Put("last", 1).Add("a", "q", "last"));
  return ReadFiles(*options.file_system, "store");
}

const Files& Sample() {
  static const Files files = MakeSample();
  return files;
}

const Contents& SampleContents() {
  static const Contents contents = ContentsOf(Sample());
  return contents;
}

std::vector<std::string> NamesEndingIn(const Files& files, std::string_view end) {
  std::vector<std::string> names;
  for (const auto& [name, bytes] : files) {
    if (name.ends_with(end)) names.push_back(name);
  }
  return names;
}

Verification VerifyFiles(const Files& files) {
  return Verify("old", std::make_shared<GuardedDisk>(files));
}

std::string TextOf(const auto& findings) {
  std::string text;
  for (const auto& finding : findings) text += finding.ToString() + "\n";
  return text;
}

bool SaysTorn(const Verification& report) {
  return TextOf(report.notes).find("torn") != std::string::npos;
}

bool IsLost(const std::vector<Loss>& losses, const Contents::Place& place) {
  return std::ranges::any_of(losses, [&](const Loss& loss) {
    return loss.table == place.table && loss.snapshot == place.snapshot &&
           loss.family == place.family && place.row >= loss.start_row &&
           (loss.end_row.empty() || place.row < loss.end_row);
  });
}

void ExpectSameOutside(const std::vector<Loss>& losses, Contents expected, Contents actual) {
  for (Contents* contents : {&expected, &actual}) {
    std::erase_if(contents->cells, [&](const auto& entry) {
      return IsLost(losses, entry.first) || entry.first.table.starts_with("salvaged:");
    });
  }
  EXPECT_TRUE(actual.cells == expected.cells) << TextOf(losses);
}

// Salvages, and holds the new store to what the report says of it.
Salvaged CheckSalvage(const std::shared_ptr<GuardedDisk>& disk, const Contents& expected) {
  Salvaged salvaged = Salvage("old", "new", On(disk));
  const Contents actual(disk, "new");
  std::vector<Loss> losses = salvaged.losses;
  if (SaysTorn(salvaged.original)) losses.push_back({"ns:t", "", "a", "last", "lastz"});
  if (!losses.empty() && losses[0].table.empty()) return salvaged;
  if (salvaged.new_tables.empty()) {
    EXPECT_EQ(actual.schema, expected.schema);
  }
  ExpectSameOutside(losses, expected, actual);
  return salvaged;
}

Salvaged CheckSalvage(const Files& files, const Contents& expected = SampleContents()) {
  return CheckSalvage(std::make_shared<GuardedDisk>(files), expected);
}

// However a manifest is damaged, each value is in some table of the new store.
void CheckNoValueIsLost(const Files& files) {
  const auto disk = std::make_shared<GuardedDisk>(files);
  const Salvaged salvaged = Salvage("old", "new", On(disk));
  const Contents actual(disk, "new");
  EXPECT_TRUE(std::ranges::includes(actual.values, SampleContents().values));
  if (!salvaged.losses.empty()) return;
  EXPECT_EQ(actual.schema, SampleContents().schema);
  EXPECT_TRUE(actual.cells == SampleContents().cells);
}

void CheckAnySalvage(const Files& files, const std::string& damaged) {
  if (damaged == "MANIFEST") return CheckNoValueIsLost(files);
  CheckSalvage(files);
}

// Each `step`th byte of each file, or with HBLITE_EVERY_BYTE each byte.
void Sweep(std::size_t step, const std::function<void(Files, std::string, std::size_t)>& check) {
  if (std::getenv("HBLITE_EVERY_BYTE") != nullptr) step = 1;
  Random random(Seed(step));
  for (const auto& [name, bytes] : Sample()) {
    for (std::size_t at = random.Below(step); at < bytes.size(); at += step) {
      SCOPED_TRACE(fmt::format("{} at {}", name, at));
      try {
        check(Sample(), name, at);
      } catch (const Error& error) {
        const bool is_the_version = name == "MANIFEST" && at == 14;
        EXPECT_TRUE(is_the_version && error.code() == ErrorCode::kNewerFormat) << error.what();
      }
      if (testing::Test::HasFailure()) return;
    }
  }
}

void Flip(std::string& bytes, std::size_t at) {
  const std::uint64_t choice = Hash({}, Seed(at));
  bytes[at] = static_cast<char>(bytes[at] ^ (choice % 2 == 0 ? 1 << choice / 2 % 8 : choice | 1));
}

std::vector<SstPiece> PiecesOf(const Files& files, const std::string& name) {
  GuardedDisk disk(files);
  inspect::FileWindow file(io::Folder(disk, "old"), name);
  std::vector<SstPiece> pieces;
  inspect::WalkSsts(file, [&](const SstPiece& piece) { pieces.push_back(piece); });
  return pieces;
}

TEST(Verify, PassesASoundStoreAndSalvageCopiesItWhole) {
  ASSERT_GE(NamesEndingIn(Sample(), ".log").size(), 2);
  const Salvaged salvaged = CheckSalvage(Sample());
  EXPECT_EQ(TextOf(salvaged.original.damage) + TextOf(salvaged.original.notes), "");
  EXPECT_EQ(TextOf(salvaged.losses), "");
  std::uint64_t bytes = 0;
  for (const auto& [name, file] : Sample()) bytes += file.size();
  EXPECT_EQ(salvaged.original.bytes, bytes);
  EXPECT_EQ(salvaged.original.cells, 42);
}

TEST(Verify, PassesStoresOfTheFirstFormat) {
  for (const char* folder : {"/engine/fixtures/format-1", "/storage/first-release"}) {
    const Files files = ReadFiles(*NewPosixFileSystem(), HBLITE_TESTS_FOLDER + std::string(folder));
    const Salvaged salvaged = CheckSalvage(files, ContentsOf(files));
    EXPECT_EQ(TextOf(salvaged.original.damage) + TextOf(salvaged.losses), "");
  }
}

TEST(Verify, TakesNothingThatACrashLeavesForDamage) {
  using Crash = SimulatedDisk::Crash;
  Random random(Seed(4));
  std::string notes;
  for (int theme = 0; theme < Workload::kThemes; ++theme) {
    std::vector<Files> images;
    const Workload* running = nullptr;
    Workload workload(Seed(theme), [&](SimulatedDisk::Call call, const std::string& /*path*/) {
      if (running == nullptr || !SimulatedDisk::Mutates(call)) return true;
      const Crash crash =
          random.Pick({Crash::kKill, Crash::kLoseData, Crash::kTear, Crash::kScramble});
      images.push_back(ReadFiles(*running->disk().After(crash, random.Below(1 << 30)), "/store"));
      return true;
    });
    workload.Step();
    running = &workload;
    for (int step = 0; step < 40; ++step) workload.Step();
    running = nullptr;
    for (const Files& image : images) {
      const Verification report = VerifyFiles(image);
      ASSERT_EQ(TextOf(report.damage), "");
      notes += TextOf(report.notes);
      if (!random.OneIn(10) || SaysTorn(report)) continue;
      EXPECT_EQ(TextOf(CheckSalvage(image, ContentsOf(image)).losses), "");
    }
  }
  for (const char* words : {"torn write", "left over"}) EXPECT_NE(notes.find(words), notes.npos);
}

TEST(Verify, FindsEveryDamagedByteThatMatters) {
  std::size_t unseen = 0;
  Sweep(1, [&](Files files, const std::string& name, std::size_t at) {
    Flip(files[name], at);
    const Verification report = VerifyFiles(files);
    if (report.damage.empty()) {
      ++unseen;
      ASSERT_TRUE(SaysTorn(report) || (name == "MANIFEST" && at == 14));
      return ExpectSameOutside({{"ns:t", "", "a", "last", "lastz"}}, SampleContents(),
                               ContentsOf(files));
    }
    ASSERT_EQ(report.damage[0].file, name) << TextOf(report.damage);
    // No piece of these files is longer than this.
    EXPECT_LT(at - report.damage[0].offset, 1400) << TextOf(report.damage);
  });
  EXPECT_LE(unseen, 28 + 54 + 1);  // The manifest's last seal, the last write, and format 2 to 1.
}

TEST(Salvage, KeepsAllOutsideTheLossesAfterADamagedByte) {
  Sweep(23, [](Files files, const std::string& name, std::size_t at) {
    Flip(files[name], at);
    CheckAnySalvage(files, name);
  });
}

TEST(Salvage, KeepsAllOutsideTheLossesAfterASectorIsLost) {
  Random random(Seed(1));
  Sweep(173, [&](Files files, const std::string& name, std::size_t at) {
    const std::size_t size = std::min<std::size_t>(512, files[name].size() - at);
    // The end of the last log cannot be told from what a crash leaves.
    if (name == NamesEndingIn(files, ".log").back()) return;
    files[name].replace(at, size, random.OneIn(2) ? random.Noise(size) : std::string(size, '\0'));
    CheckAnySalvage(files, name);
  });
}

TEST(Salvage, KeepsAllOutsideTheLossesOfAFileCutShort) {
  Sweep(101, [](Files files, const std::string& name, std::size_t at) {
    if (name == NamesEndingIn(files, ".log").back()) return;
    files[name].resize(at);
    CheckAnySalvage(files, name);
  });
}

TEST(Salvage, ReadsPastSectorsThatTheDiskWillNotGive) {
  Sweep(512, [](const Files& files, const std::string& name, std::size_t at) {
    const auto disk = std::make_shared<GuardedDisk>(files);
    disk->MakeUnreadable(name, at);
    const std::string damage = TextOf(CheckSalvage(disk, SampleContents()).original.damage);
    EXPECT_NE(damage.find(fmt::format("{} at offset {}: ", name, at / 512 * 512)), damage.npos);
  });
}

TEST(Salvage, CopesWithFilesThatAreMissingOrSwapped) {
  for (const auto& [name, bytes] : Sample()) {
    SCOPED_TRACE(name);
    Files files = Sample();
    files.erase(name);
    EXPECT_EQ(VerifyFiles(files).damage.at(0).ToString(),
              name + " at offset 0: the file is missing");
    CheckAnySalvage(files, name);
  }
  Files files = Sample();
  const std::vector<std::string> names = NamesEndingIn(files, ".sst");
  std::swap(files[names[0]], files[names[1]]);
  EXPECT_EQ(CheckSalvage(files).new_tables.size(), 2);
  CheckNoValueIsLost(files);
}

TEST(Salvage, NamesJustTheRowsOfADamagedBlock) {
  Files files = Sample();
  const std::string name = NamesEndingIn(files, ".sst")[0];
  const std::uint64_t offset = PiecesOf(files, name)[1].offset;
  Flip(files[name], offset + 100);
  const std::string rows = fmt::format(
      R"(table ns:t, family a, rows from 'r06\x00' before 'r14' ({} at offset {}))", name, offset);
  EXPECT_EQ(TextOf(CheckSalvage(files).losses), rows + "\nsnapshot before of " + rows + "\n");
}

// Each of these still decodes, and would hide cells.
TEST(Salvage, LosesNoValueToAWrongShareOrVersionsInADamagedEdit) {
  const std::string& manifest = Sample().at("MANIFEST");
  for (const auto& [at, byte] : {std::pair(manifest.find("\x32\x03r03"), '\x72'),
                                 std::pair(manifest.rfind("VERSIONS") + 10, '0')}) {
    Files files = Sample();
    files["MANIFEST"].at(at) = byte;
    CheckNoValueIsLost(files);
  }
}

TEST(Salvage, KeepsTheSchemaThroughDamageElsewhereInTheCheckpoint) {
  Files files = Sample();
  Flip(files["MANIFEST"], files["MANIFEST"].find("owner"));
  const auto disk = std::make_shared<GuardedDisk>(files);
  EXPECT_EQ(Salvage("old", "new", On(disk)).losses.at(0).table, "");
  ExpectSameOutside({}, SampleContents(), Contents(disk, "new"));
}

Files OneFileOf(Compression codec, int rows, const std::function<std::string(int)>& value) {
  Options options = ManualOptions();
  Connection db = Connection::Open("store", options);
  FamilyDescriptor family{.name = "f", .compression = codec};
  family.Set("BLOCKSIZE", "1024");
  db.admin().CreateTable({.name = "t", .families = {family}});
  for (int row = 0; row < rows; ++row) {
    db.table("t").Put(Put(fmt::format("r{:05}", row), 1)
                          .Add("f", "q", value(row))
                          .WithDurability(Durability::kSkipWal));
  }
  db.Close();
  return ReadFiles(*options.file_system, "store");
}

TEST(Salvage, FindsTheBlocksOfEachCodecWithNoIndexOrFooter) {
  for (const Compression codec : {Compression::kNone, Compression::kSnappy, Compression::kGz,
                                  Compression::kLz4, Compression::kZstd}) {
    SCOPED_TRACE(static_cast<int>(codec));
    Random random(Seed(2));
    Files files =
        OneFileOf(codec, 300, [&](int) { return random.Noise(400) + std::string(700, '.'); });
    const Contents expected = ContentsOf(files);
    const std::string name = NamesEndingIn(files, ".sst")[0];
    const std::vector<SstPiece> pieces = PiecesOf(files, name);
    ASSERT_EQ(pieces[0].codec == inspect::Codec::kNone, codec == Compression::kNone);
    files[name].resize(pieces[pieces.size() - 7].offset + 5);  // In the last bloom.
    EXPECT_EQ(TextOf(CheckSalvage(files, expected).losses), "");

    files[name].replace(pieces[10].offset - 20, 40, random.Noise(40));
    const std::vector<Loss> losses = CheckSalvage(files, expected).losses;
    ASSERT_EQ(losses.size(), 1);
    EXPECT_EQ(losses[0].start_row + "-" + losses[0].end_row, std::string("r00008\0-r00011", 14));
  }
}

TEST(Salvage, TakesNoCellsFromAStoreFileInsideAValue) {
  Files inner = OneFileOf(Compression::kNone, 1, [](int) { return "inner"; });
  Files files = OneFileOf(Compression::kNone, 4, [&](int) { return inner.begin()->second; });
  const Contents expected = ContentsOf(files);
  const std::string name = files.begin()->first;
  Flip(files[name], PiecesOf(files, name)[1].offset);
  EXPECT_EQ(CheckSalvage(files, expected).original.cells, 3);
  files[name].pop_back();
  EXPECT_EQ(CheckSalvage(files, expected).original.cells, 3);
}

TEST(Verify, ReadsAFileOfSeveralSsts) {
  Files files = OneFileOf(Compression::kLz4, 66'000, [](int) { return std::string(1024, '.'); });
  EXPECT_EQ(TextOf(VerifyFiles(files).damage), "");
  const std::string name = files.begin()->first;
  const std::vector<SstPiece> pieces = PiecesOf(files, name);
  const SstPiece& footer = *std::ranges::find(pieces, SstPiece::Kind::kFooter, &SstPiece::kind);
  ASSERT_NE(&footer, &pieces.back());
  Flip(files[name], footer.offset + 1);
  const Verification report = VerifyFiles(files);
  EXPECT_EQ(TextOf(report.damage),
            fmt::format("{} at offset {}: the footer is damaged\n", name, footer.offset));
  EXPECT_EQ(report.cells, 66'000);
}

// The sample, with a manifest whose checksums are right and whose facts are not.
Files Forged(const std::function<void(manifest::State&)>& change) {
  const std::shared_ptr<FileSystem> disk = NewMemoryFileSystem(1 << 30);
  WriteFiles(*disk, "store", Sample());
  const io::Folder folder(*disk, "store");
  manifest::State state = manifest::Manifest(folder).state();
  change(state);
  const manifest::Manifest written(folder, state);
  return ReadFiles(*disk, "store");
}

TEST(Verify, HoldsTheManifestToTheFiles) {
  using State = manifest::State;
  const auto first = [](State & state) -> auto& { return state.regions.begin()->second; };
  const auto file = [&](State & state) -> auto& { return first(state).stores[0].files[1].info; };
  const std::vector<std::pair<std::string, std::function<void(State&)>>> forgeries = {
      {"its size", [&](State& state) { ++file(state).identity.bytes; }},
      {"footer's hash", [&](State& state) { ++file(state).identity.footer_hash; }},
      {"number of cells", [&](State& state) { ++file(state).cells; }},
      {"first row", [&](State& state) { file(state).first_row = "r04"; }},
      {"last row", [&](State& state) { file(state).last_row = "r03"; }},
      {"highest timestamp", [&](State& state) { --file(state).time_span.max; }},
      {"number of markers", [&](State& state) { file(state).only_puts = true; }},
      {"bloom filter lacks", [&](State& state) { file(state).bloom.type = BloomType::kRowCol; }},
      {"overlap", [&](State& state) { first(state).end_key = "r10"; }},
      {"has no region", [&](State& state) { first(state).start_key = "a"; }},
      {"outside its region", [&](State& state) { first(state).stores[0].files[0].share = {}; }},
      {"its families", [&](State& state) { first(state).stores.pop_back(); }},
      {"but not the table", [](State& state) { state.tables.clear(); }},
      {"namespace 'ns'", [](State& state) { state.namespaces.erase("ns"); }},
      {"not given out", [](State& state) { state.high_water.sequence = 1; }},
      {"is sealed", [](State& state) { state.logs.erase(*state.logs.rbegin()); }}};
  for (const auto& [words, change] : forgeries) {
    SCOPED_TRACE(words);
    const Files files = Forged(change);
    const std::string damage = TextOf(VerifyFiles(files).damage);
    EXPECT_NE(damage.find(words), damage.npos) << damage;
    CheckNoValueIsLost(files);
  }
}

// A checksum keeps most damage from the decoders, so here it is made to fit.
TEST(Verify, FindsBlocksThatPassTheirChecksumsAndAreWrong) {
  const std::string name = NamesEndingIn(Sample(), ".sst")[0];
  const std::vector<SstPiece> pieces = PiecesOf(Sample(), name);
  Random random(Seed(3));
  std::string all_damage;
  for (int i = 0; i < 2000; ++i) {
    Files files = Sample();
    const SstPiece& piece = pieces[random.Below(pieces.size() - 3)];
    const std::size_t size = piece.bytes - 5;
    Flip(files[name],
         piece.offset + random.Below(std::min<std::size_t>(size, random.Pick({99, 999}))));
    const auto sum = static_cast<std::uint32_t>(Hash(files[name].substr(piece.offset, size)));
    WriteFixed(&files[name][piece.offset + size + 1], sum);
    const auto disk = std::make_shared<GuardedDisk>(files);
    all_damage += TextOf(Verify("old", disk).damage);
    std::ostringstream out;
    Dump("old/" + name, out, {.file_system = disk});
    if (i % 20 != 0) continue;
    Salvage("old", "new", On(disk));
    EXPECT_FALSE(Contents(disk, "new").cells.empty());
  }
  for (const char* words :
       {"do not decode", "out of order", "where its rows end", "lacks a key",
        "an index does not match", "the top index does not match", "out of its place"}) {
    EXPECT_NE(all_damage.find(words), all_damage.npos) << words;
  }
}

ErrorCode CodeOf(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code();
  }
  throw std::logic_error("It did not fail");
}

TEST(Salvage, RefusesWhatItShouldAndLeavesNothingIfItFails) {
  EXPECT_EQ(CodeOf([] { VerifyFiles({}); }), ErrorCode::kNotAStore);
  EXPECT_EQ(CodeOf([] { VerifyFiles({{"MANIFEST", "include *.py"}}); }), ErrorCode::kNotAStore);
  EXPECT_EQ(CodeOf([] {
              VerifyFiles({{"MANIFEST", "hblite format 4 generation 1\n"}});
            }),
            ErrorCode::kNewerFormat);
  auto disk = std::make_shared<GuardedDisk>(Sample());
  WriteFiles(*disk, "full", {{"notes", "mine"}});
  for (const char* target : {"full", "old", "old/inner", "./old/"}) {
    EXPECT_EQ(CodeOf([&] { Salvage("old", target, On(disk)); }), ErrorCode::kIllegalArgument);
  }
  EXPECT_EQ(ReadFiles(*disk, "full"), (Files{{"notes", "mine"}}));
  const std::uint64_t bytes = Verify("old", disk).bytes;
  const std::unique_ptr<FolderLock> lock = disk->LockFolder("old");
  EXPECT_EQ(CodeOf([&] { Verify("old", disk); }), ErrorCode::kLocked);

  for (std::uint64_t room = 0; room < bytes; room += 500) {
    disk = std::make_shared<GuardedDisk>(Sample(), bytes + room);
    EXPECT_EQ(CodeOf([&] { Salvage("old", "new", On(disk)); }), ErrorCode::kNoSpace);
    EXPECT_TRUE(disk->List("new").empty());
  }
}

TEST(Dump, PrintsOnlyTextAndAgreesWithVerifyOnTheDamage) {
  Sweep(29, [](Files files, const std::string& name, std::size_t at) {
    Flip(files[name], at);
    const auto disk = std::make_shared<GuardedDisk>(files);
    std::ostringstream out;
    const std::optional<Finding> damage = Dump("old/" + name, out, {.file_system = disk});
    const std::string text = out.str();
    EXPECT_TRUE(
        std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
    // Only the next log shows that the end of this one was synced.
    ASSERT_TRUE(damage || text.find("torn") != text.npos || at == 14) << text;
    if (!damage) return;
    EXPECT_EQ(damage->offset, Verify("old", disk).damage.at(0).offset);
    EXPECT_NE(text.find(fmt::format("offset {}: DAMAGED", damage->offset)), text.npos);
  });
}

// The store of the examples in docs/format.md, after its flush.
Files FormatExample() {
  const Options options = ManualOptions();
  const Connection db = Connection::Open("store", options);
  db.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
  db.table("t").Put(Put("ann", 10).Add("f", "city", "Oslo"));
  db.table("t").Put(Put("ann", 10).Add("f", "name", "Ann"));
  db.table("t").Delete(Delete("anton").AddColumns("f", "city", 20));
  db.admin().Flush("t");
  return ReadFiles(*options.file_system, "store");
}

TEST(Dump, NamesWhatALogHoldsFromTheManifest) {
  Files files = FormatExample();
  files["000001.log"].resize(150);
  const auto dump = [&] {
    std::ostringstream out;
    EXPECT_FALSE(
        Dump("old/000001.log", out, {.file_system = std::make_shared<GuardedDisk>(files)}));
    return out.str();
  };
  EXPECT_EQ(dump(), R"(000001.log: a log segment, 150 bytes
offset 0: write 1 to table t, 55 bytes, made when the first 0 were synced
  'ann' f:city 10 Put 'Oslo'
offset 55: write 2 to table t, 54 bytes, made when the first 55 were synced
  'ann' f:name 10 Put 'Ann'
offset 109: a torn write of 41 bytes, as a crash leaves; damage to the last sync looks the same
)");
  files.erase("MANIFEST");
  EXPECT_NE(dump().find("'ann' #3:name"), std::string::npos);
}

// An example names a file and offset, and each of its lines has bytes, two spaces and a comment.
TEST(Format, HasTheBytesThatItsPageShows) {
  const Files files = FormatExample();
  std::istringstream page(NewPosixFileSystem()->ReadAll(HBLITE_TESTS_FOLDER "/../docs/format.md"));
  constexpr std::string_view kAt = " at offset ";
  int examples = 0;
  for (std::string title; std::getline(page, title);) {
    const auto file = files.find(title.substr(0, title.find(kAt)));
    if (file == files.end()) continue;
    ++examples;
    std::string bytes;
    for (std::string line; std::getline(page, line) && line != "```";) {
      std::istringstream numbers(line.substr(0, line.find("  ")));
      for (int byte = 0; numbers >> std::hex >> byte;) bytes += static_cast<char>(byte);
    }
    const std::size_t offset = std::stoul(title.substr(file->first.size() + kAt.size()));
    EXPECT_GT(bytes.size(), 10);
    EXPECT_EQ(file->second.substr(offset, bytes.size()), bytes) << title;
  }
  EXPECT_EQ(examples, 5);
}

}  // namespace
}  // namespace hblite::test
