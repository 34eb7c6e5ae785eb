#include "tests/fuzz/sample.h"

#include "hblite/bytes.h"
#include "io/folder.h"
#include "tests/engine/fakes.h"

namespace hblite::fuzz {
namespace {

Image ImageOf(FileSystem& files) {
  const io::Folder folder(files, kFolder);
  Image image;
  for (const std::string& name : files.List(kFolder)) {
    image[name] = files.ReadAll(folder.PathOf(name));
  }
  return image;
}

void Fill(const Table& table) {
  for (char letter = 'a'; letter <= 'z'; letter += letter < 'd' ? 1 : 3) {
    table.Put(Put(std::string(1, letter))
                  .Add("f", "q", 10, "value")
                  .Add("g", "n", 10, Bytes::FromLong(7)));
  }
  Put wide("d");  // It spans blocks.
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    wide.Add("f", {&letter, 1}, 20, std::string(60, letter));
  }
  table.Put(wide);
  table.Put(Put("b").Add("f", "q", 11, "newer").Add("f", "q", 12, "newest").WithTtl(1'000'000));
  table.Delete(Delete("c").AddFamily("f", 5).AddColumns("f", "q", 9).AddColumn("g", "n", 10));
}

}  // namespace

Options OptionsOver(const Image& image) {
  Options options = test::ManualOptions();
  options.memory_budget_bytes = 16 << 20;
  options.warn = [](std::string_view) {};
  const io::Folder folder(*options.file_system, kFolder);
  options.file_system->CreateFolder(kFolder);
  for (const auto& [name, bytes] : image) folder.CreateDurably(name)->Append(bytes);
  return options;
}

void WriteEachKind(const Connection& store) {
  const Table table = store.table("t");
  table.Put(Put("a").Add("f", "q", "again").Add("g", "", "empty qualifier"));
  table.Put(Put("x").Add("f", "brief", 900, "lived").WithTtl(5000));
  table.Delete(Delete("b").AddColumn("f", "q", 11).AddFamilyVersion("g", 10));
  table.Delete(Delete("p"));
  table.Append(Append("a").Add("f", "q", "!"));
}

const Image& ClosedSample() {
  static const Image kImage = [] {
    const Options options = OptionsOver({});
    Connection store = Connection::Open(kFolder, options);
    const Admin admin = store.admin();
    admin.CreateNamespace({.name = "n", .configuration = {{"key", "value"}}});
    admin.CreateTable({.name = "t",
                       .families = {{.name = "f",
                                     .max_versions = 3,
                                     .bloom = BloomType::kRowCol,
                                     .attributes = {{"BLOCKSIZE", "1024"}}},
                                    {.name = "g", .new_version_behavior = true}},
                       .attributes = {{"MAX_FILESIZE", "1000000000"}}});
    Fill(store.table("t"));
    admin.Snapshot({.name = "s", .table = "t"});
    admin.Split("t", "m");
    store.Close();
    return ImageOf(*options.file_system);
  }();
  return kImage;
}

const Image& CrashedSample() {
  static const Image kImage = [] {
    const Options options = OptionsOver(ClosedSample());
    const Connection store = Connection::Open(kFolder, options);
    WriteEachKind(store);
    return ImageOf(*options.file_system);
  }();
  return kImage;
}

}  // namespace hblite::fuzz
