#include "cli/import_export.h"

#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "cli/common/signals.h"
#include "cli/common/store.h"
#include "cli/transfer/transfer.h"

namespace hblite::cli {
namespace {

int Report(std::string_view done, transfer::Options& options, const auto& work) {
  options.signal = &CatchSignals();
  static_cast<void>(options.Separator());  // Wrong options should not wait for a store.
  const auto start = std::chrono::steady_clock::now();
  try {
    const transfer::Summary summary = work();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    for (const std::string& note : summary.notes) std::cerr << note << '\n';
    std::cerr << fmt::format("{} {} line(s) with {} cell(s) in {:.2f} seconds\n", done,
                             summary.rows, summary.cells, took.count());
    return 0;
  } catch (const Error& error) {
    // As when `head` has seen enough.
    if (std::string_view(error.what()).ends_with(std::strerror(EPIPE)) && options.file == "-" &&
        done == "Exported") {
      return kSignalStatus + SIGPIPE;
    }
    throw;
  }
}

}  // namespace

int RunImport(TransferOptions options) {
  options.file.configuration = options.storing.configuration;
  return Report("Imported", options.file, [&] {
    std::optional<Connection> db;
    if (IsUrl(options.store) ||
        (std::filesystem::exists(options.store) && !std::filesystem::is_empty(options.store))) {
      db = OpenStore(options.store, options.storing, /*create=*/true);
    }
    transfer::Import import(db ? &*db : nullptr, options.file);
    if (!db) db = OpenStore(options.store, options.storing, /*create=*/true);
    transfer::Summary summary = import.Write(*db);
    db->Close();
    return summary;
  });
}

int RunExport(TransferOptions options) {
  options.storing.manual_maintenance = true;
  return Report("Exported", options.file, [&] {
    Connection db = OpenStore(options.store, options.storing, /*create=*/false);
    std::error_code missing;
    const auto folder =
        std::filesystem::weakly_canonical(std::filesystem::absolute(options.file.file), missing)
            .parent_path();
    if (options.file.file != "-" && std::filesystem::equivalent(folder, options.store, missing)) {
      throw Error(ErrorCode::kIllegalArgument, "The file must not go into the store's own folder");
    }
    transfer::Summary summary = transfer::Export(db, options.file);
    db.Close();
    return summary;
  });
}

}  // namespace hblite::cli
