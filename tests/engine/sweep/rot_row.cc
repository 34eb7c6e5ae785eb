// Damaged files give the right answer, or an error that names them.
#include <fmt/core.h>

#include <algorithm>

#include "tests/engine/fakes.h"
#include "tests/engine/printing.h"
#include "tests/engine/simulated_disk.h"
#include "tests/engine/sweep/rows.h"

namespace hblite::test {
namespace {

using Crash = SimulatedDisk::Crash;
using Files = std::map<std::string, std::string>;

constexpr std::string_view kManifest = "/store/MANIFEST";

Connection Open(std::shared_ptr<SimulatedDisk> disk) {
  Options options = ManualOptions();
  options.file_system = std::move(disk);
  options.configuration = {{"hbase.regionserver.hlog.blocksize", "1500"}};
  return Connection::Open("/store", options);
}

// The gets go through the blooms.
std::string ReadAll(const Connection& db) {
  std::string answer;
  const Table table = db.table("t");
  const auto add = [&](const Row& row) {
    for (const Cell& cell : row) {
      answer.append(cell.row).append(cell.family).append(cell.qualifier).append(cell.value);
      answer += Bytes::FromLong(cell.timestamp);
    }
  };
  for (const Row& row : table.Scan()) add(row);
  for (const char* row : {"1", "2", "11", "3"}) add(table.Get(Get(row)));
  return answer;
}

// Store files with and without a codec, a manifest of several edits and, unless it is closed, a
// sealed log and a live one.
class Specimen {
 public:
  Specimen(std::uint64_t seed, std::size_t bytes, bool closed) {
    Random random(seed);
    Connection db = Open(disk_);
    FamilyDescriptor plain{.name = "f"};
    plain.Set("BLOCKSIZE", "1024");
    db.admin().CreateTable(
        {.name = "t", .families = {plain, {.name = "g", .compression = Compression::kSnappy}}});
    const auto put = [&](std::size_t row) {
      return Put(std::to_string(row)).Add("f", "q", random.Noise(200)).Add("g", "q", "squeeze me");
    };
    std::vector<Put> puts;
    while (puts.size() < (bytes - 7000) / 210) puts.push_back(put(puts.size()));
    db.table("t").Put(puts);
    db.table("t").Delete(Delete("1"));
    db.admin().Flush("t");
    for (std::size_t row = 2; row < 11 || disk_->bytes() < bytes || history_.size() < 3; ++row) {
      const Files before = disk_->Contents();
      const std::string answer = ReadAll(db);
      db.table("t").Put(put(row));
      for (const auto& [path, ignored] : disk_->Contents()) {
        if (path.ends_with(".log")) live_log_ = path;
      }
      if (!before.contains(live_log_)) history_.clear();
      last_write_at_ = before.contains(live_log_) ? before.at(live_log_).size() : 0;
      history_.push_back(answer);
    }
    right_ = ReadAll(db);
    if (closed) db.Close();
    disk_ = disk_->After(Crash::kKill);
    files_ = disk_->Contents();
    Require(Outcome({}) == right_, "The store is wrong before any damage");
  }

  [[nodiscard]] const Files& files() const { return files_; }

  // Damage to the last write of a live log looks like a torn write.
  void Flip(const std::string& path, std::size_t at, std::size_t bit) const {
    std::string bytes = files_.at(path);
    const bool in_title = path == kManifest && at <= bytes.find('\n');
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << bit));
    const std::string outcome = Outcome({{path, bytes}});
    if (outcome == right_ || (Names(outcome, path) && Names(outcome, "offset"))) return;
    if (path == live_log_ && at >= last_write_at_ && outcome == history_.back()) return;
    if (in_title && outcome.starts_with("NewerFormat")) return;
    Wrong(fmt::format("bit {} of byte {} of {} flipped", bit, at, path), outcome);
  }

  // So does any cut of it.
  void Cut(const std::string& path, std::size_t size) const {
    const std::string outcome = Outcome({{path, files_.at(path).substr(0, size)}});
    if (outcome == right_ || Names(outcome, path)) return;
    if (path == live_log_ && std::ranges::find(history_, outcome) != history_.end()) return;
    Wrong(fmt::format("{} cut to {} bytes", path, size), outcome);
  }

  void Swap(const std::string& one, const std::string& other) const {
    const std::string outcome = Outcome({{one, files_.at(other)}, {other, files_.at(one)}});
    if (Names(outcome, one) || Names(outcome, other)) return;
    Wrong(fmt::format("{} and {} swapped", one, other), outcome);
  }

  void Remove(const std::string& path) const {
    const std::string outcome = Outcome({}, path);
    if (!Names(outcome, path)) Wrong(path + " removed", outcome);
  }

 private:
  static bool Names(const std::string& outcome, const std::string& word) {
    return outcome.starts_with("Corruption") && outcome.find(word) != std::string::npos;
  }

  [[noreturn]] static void Wrong(const std::string& damage, const std::string& outcome) {
    throw std::logic_error(
        fmt::format("With {}: {}", damage, Bytes::ToStringBinary(outcome.substr(0, 300))));
  }

  // The answer, or the error. A store that refuses to open must be left as it was.
  [[nodiscard]] std::string Outcome(const Files& changed, const std::string& removed = {}) const {
    const std::shared_ptr<SimulatedDisk> disk = disk_->After(Crash::kKill);
    for (const auto& [path, bytes] : changed) disk->Overwrite(path, bytes);
    if (!removed.empty()) disk->Remove(removed);
    bool touched = false;
    bool opened = false;
    disk->SetHook([&](SimulatedDisk::Call call, const std::string& /*path*/) {
      touched |= SimulatedDisk::Mutates(call);
      return true;
    });
    std::string answer;
    const std::string error = ErrorOf([&] {
      const Connection db = Open(disk);
      opened = true;
      answer = ReadAll(db);
    });
    Require(opened || !touched, "A refused open changed the folder: " + error);
    return error == "no error" ? answer : error;
  }

  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  Files files_;
  std::string right_;
  std::string live_log_;
  std::size_t last_write_at_ = 0;
  std::vector<std::string> history_;  // The answer before each write of the live log.
};

// The logs and the manifest are cut at every length: only some cuts fall between their records.
void CutSwapAndRemove(const Specimen& specimen, Tally& tally) {
  for (const auto& [path, bytes] : specimen.files()) {
    const std::size_t step = path.ends_with(".sst") ? bytes.size() / 8 : 1;
    for (std::size_t size = 0; size < bytes.size(); size += step, ++tally.details["cuts"]) {
      specimen.Cut(path, size);
    }
    for (const auto& [other, ignored] : specimen.files()) {
      if (other <= path) continue;
      specimen.Swap(path, other);
      ++tally.details["swaps"];
    }
    specimen.Remove(path);
    ++tally.details["removals"];
  }
}

}  // namespace

void Rot(std::uint64_t seed, Tally& tally) {
  const std::size_t bytes = tally.for_release ? 64 << 10 : 16 << 10;
  CutSwapAndRemove(Specimen(seed, bytes, /*closed=*/true), tally);
  const Specimen live(seed, bytes, /*closed=*/false);
  CutSwapAndRemove(live, tally);
  for (std::size_t pass = 0; pass < (tally.for_release ? 8 : 1); ++pass) {
    for (const auto& [path, contents] : live.files()) {
      if (pass == 0) tally.details["bytes in the store"] += contents.size();
      for (std::size_t at = 0; at < contents.size() && !tally.out_of_time(); ++at, ++tally.count) {
        live.Flip(path, at, (at + pass) % 8);
      }
    }
  }
}

}  // namespace hblite::test
