// Real processes and real files.
#include <fstream>
#include <sstream>

#include "tests/engine/child.h"
#include "tests/engine/race.h"
#include "tests/engine/temp_folder.h"

namespace hblite::test {
namespace {

using testing::HasSubstr;

class Folder : public testing::Test {
 protected:
  Connection Open() { return Connection::Open(folder_.path(), BusyOptions()); }

  std::map<std::string, std::string> Contents() {
    std::map<std::string, std::string> contents;
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder_.path())) {
      contents[file.path()] = (std::ostringstream() << std::ifstream(file.path()).rdbuf()).str();
    }
    return contents;
  }

  void ExpectRefused(ErrorCode code) {
    const auto before = Contents();
    EXPECT_EQ(CodeOf([&] { Open(); }), code);
    EXPECT_THAT(ErrorOf([&] { Open(); }), HasSubstr(folder_.path()));
    EXPECT_TRUE(Contents() == before);
  }

  TempFolder folder_;
};

TEST_F(Folder, ASecondProcessIsRefusedUntilTheFirstDies) {
  Child child([&](Child::Counters& opened) {
    const Connection db = Open();
    db.admin().CreateTable(Schema());
    opened[0] = 1;
    pause();
  });
  ASSERT_TRUE(child.WaitFor(1));
  ExpectRefused(ErrorCode::kLocked);
  child.Kill();
  EXPECT_TRUE(Open().admin().TableExists("t"));
}

// It is made before main, and so destroyed after all that a connection first uses.
std::optional<Connection> global_connection;

TEST_F(Folder, AGlobalConnectionOutlivesMainWithoutACrash) {
  const auto write_and_exit = [&] {
    const Connection& db = global_connection.emplace(Connection::Open(folder_.path()));
    db.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
    const Table table = db.table("t");
    table.Put(Put("flushed").Add("f", "q", "v"));
    db.admin().Flush("t");
    if (table.Get(Get("flushed")).empty()) std::abort();
    table.Put(Put("buffered").Add("f", "q", "v").WithDurability(Durability::kAsyncWal));
    std::exit(7);
  };
  EXPECT_EXIT(write_and_exit(), testing::ExitedWithCode(7), "Logged writes are safe");
  const Connection db = Open();
  for (const char* row : {"flushed", "buffered"})
    EXPECT_TRUE(db.table("t").Exists(Get(row))) << row;
}

TEST_F(Folder, ASecondConnectionIsRefusedUntilTheFirstCloses) {
  Connection db = Open();
  const Table handle = db.table("t");
  ExpectRefused(ErrorCode::kLocked);
  db.Close();
  EXPECT_EQ(ErrorOf([&] { Open(); }), "no error");
}

TEST_F(Folder, SomethingElseIsRefused) {
  for (const char* name : {"/notes.txt", "/MANIFEST", "/build.log"}) {
    std::ofstream(folder_.path() + name) << "someone else's\n";
    SCOPED_TRACE(name);
    ExpectRefused(ErrorCode::kNotAStore);
    std::filesystem::remove(folder_.path() + name);
  }
}

TEST_F(Folder, AKilledServersStoreWithNoManifestIsDamaged) {
  std::filesystem::copy(HBLITE_FIXTURES_FOLDER "/format-2", folder_.path());
  std::filesystem::rename(folder_.path() + "/MANIFEST", folder_.path() + "/SERVING");
  ExpectRefused(ErrorCode::kCorruption);
}

TEST_F(Folder, ANewerFormatIsRefused) {
  Open().admin().CreateTable(Schema());
  const std::string path = folder_.path() + "/MANIFEST";
  std::string manifest = Contents().at(path);
  ASSERT_THAT(manifest, testing::StartsWith("hblite format 3"));
  std::ofstream(path) << manifest.replace(0, 15, "hblite format 4");
  ExpectRefused(ErrorCode::kNewerFormat);
}

// Left by a kill: two regions, files of three codecs and blooms, markers, and a log.
TEST_F(Folder, AStoreOfFormat1OpensWhole) {
  std::filesystem::copy(HBLITE_FIXTURES_FOLDER "/format-1", folder_.path());
  for (const bool compacted : {false, true}) {
    const Connection db = Open();
    if (compacted) db.admin().MajorCompact("n:t");
    const Table table = db.table("n:t");
    std::string all;
    for (int i = 0; i < 100; ++i) {
      const std::string number = std::to_string(i);
      const std::string key = (i < 10 ? "r0" : "r") + number;
      const Row row = table.Get(Get(key).WithAllVersions());
      all += Print(row.cells());
      ASSERT_EQ(row.size(), i == 7 || i == 8 ? 0U : i == 60 ? 4U : 3U) << key;
      if (row.empty()) continue;
      EXPECT_EQ(row.Value("c", "q"), i == 99 ? "logged" : "c" + number);
      const Row column = table.Get(Get(key).AddColumn("b", "q"));
      EXPECT_EQ(column.Value("b", "q").value_or("").size(), 200 * (1 + number.size()));
    }
    EXPECT_TRUE(Print(table, Scan().WithAllVersions()) == all);
    EXPECT_EQ(db.admin().GetRegions("n:t").size(), 2U);
  }
}

// Left by a kill: a snapshot, two regions that share its files, a sealed log and a live one.
TEST_F(Folder, AStoreOfFormat2OpensWhole) {
  std::filesystem::copy(HBLITE_FIXTURES_FOLDER "/format-2", folder_.path());
  const Connection db = Open();
  db.admin().CloneSnapshot("s", "clone");
  const auto initials = [&](const char* table) {
    std::string text;
    for (const Row& row : db.table(table).Scan(Scan().WithAllVersions())) {
      text.append(" ").append(row.key()).append(":");
      for (const Cell& cell : row) text += cell.value.front();
    }
    return text;
  };
  // The values are "flushed" and "logged".
  EXPECT_EQ(initials("t"), " r1:ff r2:ff r3:ff r4:lfl r5:lfl r6:ll r7:ll r8:ll r9:ll");
  EXPECT_EQ(initials("clone"), " r0:ff r1:ff r2:ff r3:ff r4:ff r5:ff");
  EXPECT_EQ(db.admin().GetRegions("t").size(), 2U);
}

// Left by a kill: a family for each codec, a snapshot, a split, a live log, and a subscription that
// is behind by an old log, an expiry note and an alter. A value is 200 times one letter.
TEST_F(Folder, AStoreOfFormat3OpensWhole) {
  std::filesystem::copy(HBLITE_FIXTURES_FOLDER "/format-3", folder_.path());
  const Connection db = Open();
  db.admin().CloneSnapshot("s", "clone");
  const auto letters = [](std::span<const Cell> cells) {
    std::string text;
    for (const Cell& cell : cells) {
      text += cell.is_marker() ? '-' : cell.value.front();
      EXPECT_EQ(cell.value, std::string(cell.is_marker() ? 0 : 200, text.back()));
    }
    return text;
  };
  const auto rows = [&](const char* table) {
    std::string text;
    for (const Row& row : db.table(table).Scan(Scan().WithAllVersions())) {
      text.append(" ").append(row.key()).append(":").append(letters(row.cells()));
    }
    return text;
  };
  EXPECT_EQ(rows("n:t"), " r1:ofofofofof r2:fffff r3:fffff r4:lllll");
  EXPECT_EQ(rows("clone"), " r0:fffff r1:fffff r2:fffff r3:fffff");
  EXPECT_EQ(db.admin().GetRegions("n:t").size(), 2U);

  Feed feed(db);
  ChangeStream stream =
      feed.Read("sink", feed.subscriptions().at(0).oldest.value(), FeedView::kEveryChange);
  std::string changes;
  while (const Change* change = stream.Next()) {
    changes += " " + change->row + change->schema.name + ":" + letters(change->cells.cells());
  }
  EXPECT_EQ(changes, " r1:ooooo r9: n:t: r4:lllll r0:-----");
}

TEST_F(Folder, AnAttributeThatFormat1StoredUnreadDoesNotKeepTheStoreShut) {
  std::filesystem::copy(HBLITE_FIXTURES_FOLDER "/format-1-bad-attribute", folder_.path());
  std::string warnings;
  const Connection db =
      Connection::Open(folder_.path(), {.warn = [&](auto text) { warnings += text; }});
  EXPECT_THAT(warnings, HasSubstr("hbase.hregion.majorcompaction"));
  EXPECT_EQ(db.table("odd").Get(Get("r")).Value("f", "q"), "v");
  EXPECT_EQ(db.admin().DescribeTable("odd").attributes.at("hbase.hregion.majorcompaction"),
            "weekly");
}

TEST_F(Folder, AForkedChildDoesNotKeepAClosedStoreLocked) {
  Connection db = Open();
  Child child([&](Child::Counters& started) {
    started[0] = 1;
    pause();
  });
  ASSERT_TRUE(child.WaitFor(1));
  db.Close();
  EXPECT_EQ(ErrorOf([&] { Open(); }), "no error");
}

TEST_F(Folder, ARelativePathOutlastsAChangeOfWorkingFolder) {
  const std::filesystem::path original = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path());
  Connection db = Connection::Open("store");
  std::filesystem::current_path(original);
  db.admin().CreateTable(Schema());
  db.table("t").Put(Pair("r", 7).WithDurability(Durability::kSkipWal));
  db.Close();
  EXPECT_EQ(NumberOf(Connection::Open(folder_.path() + "/store").table("t").Get(Get("r"))), 7);
}

TEST_F(Folder, MissingParentsAreCreatedAndAFileInTheWayIsNamed) {
  Connection::Open(folder_.path() + "/a/b/").admin().CreateTable(Schema());
  EXPECT_TRUE(Connection::Open(folder_.path() + "/a/b").admin().TableExists("t"));
  const std::string file = folder_.path() + "/a/b/MANIFEST";
  EXPECT_THAT(ErrorOf([&] { Connection::Open(file); }), HasSubstr(file));
}

}  // namespace
}  // namespace hblite::test
