#include "inspect/sample.h"

#include <fmt/chrono.h>

#include <array>
#include <random>
#include <vector>

#include "hblite/scanner.h"

namespace hblite::inspect {
namespace {

constexpr const char* kMark = "hblite.sample";
constexpr std::uint64_t kRows = 1000;
constexpr std::size_t kRowsPerBatch = 25;

constexpr std::array kNames = {"ada",  "bo",   "chen", "dara", "eli",  "femi", "gus",
                               "hana", "ines", "jun",  "kofi", "lena", "mira", "noor",
                               "omar", "pia",  "quin", "ravi", "sara", "tom",  "uma",
                               "vera", "wei",  "xena", "yuki", "zoe"};
constexpr std::array kCities = {"Oslo", "Lagos", "Lima", "Kyoto", "Pune", "Quito", "Perth", "Cork"};
constexpr std::array kWords = {"reads", "maps", "bakes", "bread", "climbs", "hills",
                               "keeps", "bees", "plays", "chess", "mends",  "bikes"};

const char* Pick(const auto& list, std::mt19937_64& random) { return list[random() % list.size()]; }

std::string Phrase(std::mt19937_64& random) {
  constexpr std::size_t kBytes = 110;
  std::string text;
  while (text.size() < kBytes) {
    const std::size_t verb = random() % kWords.size() / 2 * 2;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", kWords[verb], kWords[verb + 1]);
  }
  return text;
}

// The sizes are small, so that a few rounds fill a memstore and a file has many blocks.
Table OwnTable(const Connection& db, const std::string& name, const std::string& family) {
  const Admin admin = db.admin();
  if (!admin.TableExists(name)) {
    admin.CreateTable({.name = name,
                       .families = {{.name = family, .attributes = {{"BLOCKSIZE", "4096"}}}},
                       .attributes = {{kMark, "true"}, {"MEMSTORE_FLUSHSIZE", "1048576"}}});
  }
  if (!admin.DescribeTable(name).attributes.contains(kMark)) {
    throw Error(
        ErrorCode::kDoNotRetry,
        fmt::format("The table {} is not the inspector's, so it gets no sample rows", name));
  }
  return db.table(name);
}

Put NewUser(std::uint64_t number, std::mt19937_64& random) {
  Put put(fmt::format("{}.{:04}", Pick(kNames, random), number));
  put.Add("info", "about", Phrase(random));
  put.Add("info", "city", Pick(kCities, random));
  return put;
}

Put NewEvent(std::uint64_t number, std::mt19937_64& random) {
  constexpr std::time_t kStart = 1'767'225'600;
  Put put(fmt::format("{:%FT%T}", fmt::gmtime(kStart + static_cast<std::time_t>(number))));
  put.Add("event", "note", Phrase(random));
  put.Add("event", "user", Pick(kNames, random));
  return put;
}

}  // namespace

SampleWritten WriteSample(const Connection& db, SampleKind kind, std::uint64_t round) {
  const bool events = kind == SampleKind::kSequential;
  SampleWritten written{events ? "sample_events" : "sample_users"};
  const Table table = OwnTable(db, written.table, events ? "event" : "info");
  std::mt19937_64 random(round);
  std::vector<Put> puts;
  std::vector<Delete> deletes;
  if (kind == SampleKind::kChanges) {
    std::size_t seen = 0;
    for (const Row& row : table.Scan(Scan().WithLimit(300))) {
      if (seen % 3 == 0) puts.emplace_back(row.key()).Add("info", "city", Pick(kCities, random));
      if (seen++ % 3 == 1) deletes.emplace_back(row.key());
    }
  } else {
    for (std::uint64_t number = round * kRows; puts.size() < kRows; ++number) {
      puts.push_back(events ? NewEvent(number, random) : NewUser(number, random));
      if (kind == SampleKind::kUnlogged) puts.back().durability = Durability::kSkipWal;
    }
  }
  for (std::size_t i = 0; i < puts.size(); i += kRowsPerBatch) {
    table.Put(std::span(puts).subspan(i, std::min(kRowsPerBatch, puts.size() - i)));
  }
  table.Delete(deletes);
  written.puts = puts.size();
  written.deletes = deletes.size();
  return written;
}

}  // namespace hblite::inspect
