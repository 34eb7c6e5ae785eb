#include "cli/copy/journal.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "cli/common/store.h"
#include "hblite/bytes.h"
#include "io/stderr_log.h"

namespace hblite::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTable = "positions";
constexpr const char* kFamily = "p";

fs::path StateFolder(const CopyOptions& options) {
  if (!options.state_folder.empty()) return options.state_folder;
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  if (variable("XDG_STATE_HOME").is_absolute()) return variable("XDG_STATE_HOME") / "hblite";
  if (variable("HOME").is_absolute()) return variable("HOME") / ".local/state/hblite";
  throw Error(ErrorCode::kIllegalArgument, "HOME is not set, so the copy needs --state-dir");
}

// A URL's keys, such as a longer timeout, may change between runs.
std::string Identity(const std::string& store) {
  if (IsUrl(store)) return store.substr(0, store.find('?'));
  return (fs::weakly_canonical(fs::absolute(store)) / "").string();
}

std::string FolderOf(const CopyOptions& options) {
  const std::string job =
      fmt::format("{}\n{}\n{}\n{}", Identity(options.source), Identity(options.destination),
                  options.start_row, options.stop_row);
  return StateFolder(options) / fmt::format("copy-{:016x}", std::hash<std::string>()(job));
}

Connection Open(const std::string& folder) try {
  std::error_code told_by_open;
  fs::create_directories(folder, told_by_open);
  Connection store = Connection::Open(folder, {.memory_budget_bytes = 4 << 20});
  if (!store.admin().TableExists(kTable)) {
    store.admin().CreateTable({.name = kTable, .families = {{.name = kFamily}}});
  }
  return store;
} catch (const Error& error) {
  if (error.code() == ErrorCode::kLocked) throw Error(error.code(), "The same copy is running");
  throw Error(error.code(),
              fmt::format("Cannot keep the copy's progress; see --state-dir. {}", error.what()));
}

}  // namespace

CopyJournal::CopyJournal(const CopyOptions& options)
    : folder_(FolderOf(options)), store_(Open(folder_)), positions_(store_.table(kTable)) {}

CopyJournal::~CopyJournal() {
  try {
    if (positions_.Scan().Next() != nullptr) return;
    store_.Close();
    fs::remove_all(folder_);
  } catch (const std::exception& error) {
    io::LogToStderr(error.what());
  }
}

std::optional<CopyPosition> CopyJournal::Find(const std::string& table) const {
  const Row row = positions_.Get(Get(table));
  if (row.empty()) return std::nullopt;
  const auto field = [&](const char* name) {
    return std::string(row.Value(kFamily, name).value());
  };
  return CopyPosition{.created = Bytes::ToBoolean(field("created")),
                      .pass = Bytes::ToLong(field("pass")),
                      .row = field("row"),
                      .witness_row = field("witness_row"),
                      .witness_family = field("witness_family"),
                      .witness_qualifier = field("witness_qualifier"),
                      .witness_timestamp = Bytes::ToLong(field("witness_timestamp"))};
}

void CopyJournal::Save(const std::string& table, const CopyPosition& position) const {
  positions_.Put(
      Put(table)
          .Add(kFamily, "created", Bytes::FromBoolean(position.created))
          .Add(kFamily, "pass", Bytes::FromLong(position.pass))
          .Add(kFamily, "row", position.row)
          .Add(kFamily, "witness_row", position.witness_row)
          .Add(kFamily, "witness_family", position.witness_family)
          .Add(kFamily, "witness_qualifier", position.witness_qualifier)
          .Add(kFamily, "witness_timestamp", Bytes::FromLong(position.witness_timestamp)));
}

void CopyJournal::Erase(const std::string& table) const { positions_.Delete(Delete(table)); }

}  // namespace hblite::cli
