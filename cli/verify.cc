#include "cli/verify.h"

#include <fmt/core.h>

#include <iostream>

#include "hblite/error.h"
#include "hblite/verify.h"
#include "inspect/words.h"

namespace hblite::cli {
namespace {

using inspect::Counted;

void Print(const Verification& report) {
  for (const Finding& damage : report.damage) std::cout << "damage: " << damage.ToString() << '\n';
  for (const Finding& note : report.notes) std::cout << "note: " << note.ToString() << '\n';
  std::cout << fmt::format(
      "Checked {} of {}, with {} and {}: {}\n", Counted(report.files, "file"),
      Counted(report.bytes, "byte"), Counted(report.cells, "cell"),
      Counted(report.writes, "logged write"),
      report.damage.empty() ? "no damage" : "damage in " + Counted(report.damage.size(), "place"));
}

auto OnClosedStore(const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kLocked) throw;
    throw Error(ErrorCode::kLocked,
                std::string(error.what()) +
                    "\nIts files could change while they are read. Close it, or verify a backup");
  }
}

}  // namespace

int RunVerify(const std::string& folder) {
  const Verification report = OnClosedStore([&] { return Verify(folder); });
  Print(report);
  if (report.damage.empty()) return 0;
  std::cout << "To copy out all that is readable, add --salvage NEWDIR\n";
  return kDamageStatus;
}

int RunSalvage(const std::string& folder, const std::string& new_folder) {
  const Salvaged salvaged = OnClosedStore([&] { return Salvage(folder, new_folder); });
  Print(salvaged.original);
  for (const Loss& loss : salvaged.losses) std::cout << "lost: " << loss.ToString() << '\n';
  for (const std::string& table : salvaged.new_tables) {
    std::cout << "found: " << table << " holds cells whose table is not known\n";
  }
  if (salvaged.losses.empty()) {
    std::cout << "Salvaged into " << new_folder << ", and lost nothing\n";
    return 0;
  }
  std::cout << "Salvaged into " << new_folder << ". The rows named above may lack cells.\n"
            << "Where a delete marker or a newer version was lost, an older cell shows again.\n";
  return kDamageStatus;
}

}  // namespace hblite::cli
