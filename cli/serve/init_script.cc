#include "cli/serve/init_script.h"

#include <fmt/core.h>

#include <iostream>

#include "cli/common/script_file.h"
#include "cli/shell/interpreter.h"
#include "io/stderr_log.h"
#include "model/coding.h"

namespace hblite::cli {
namespace {

// The fingerprint is a property of this namespace, so a backup has it and a reset drops it.
constexpr const char* kNamespace = "hbase";
constexpr const char* kProperty = "hblite.init.script";

bool MeansItExists(ErrorCode code) {
  return code == ErrorCode::kTableExists || code == ErrorCode::kNamespaceExists ||
         code == ErrorCode::kSnapshotExists;
}

}  // namespace

InitScript::InitScript(const std::string& path, const Attributes& configuration, bool store_lasts)
    : path_(path),
      epoch_timestamps_(WantsEpochTimestamps(configuration)),
      store_lasts_(store_lasts) {
  const ScriptFile file(path);
  std::uint64_t hash = 0;
  while (std::optional<std::string> line = file.ReadLine()) {
    hash = Hash(*line, hash);
    if (!lines_.emplace_back(*std::move(line)).ends_with('\n')) break;
  }
  fingerprint_ = fmt::format("{:016x}", hash);
}

void InitScript::RunAtStart(const Connection& db) const {
  try {
    Run(db, std::cerr);
  } catch (const Error& error) {
    if (!store_lasts_ || !MeansItExists(error.code())) throw;
    if (db.admin().DescribeNamespace(kNamespace).configuration[kProperty] != fingerprint_) {
      throw Error(error.code(),
                  fmt::format("{}\nThe script, as it is now, has not run to its end on this store. "
                              "Give a new folder, or leave out --init",
                              error.what()));
    }
    io::LogToStderr(path_ + " has set this store up before, so it stops at what exists");
  }
}

void InitScript::RunAfterReset(const Connection& db) const {
  try {
    std::ostream nowhere(nullptr);
    Run(db, nowhere);
  } catch (const Error& error) {
    throw Error(
        ErrorCode::kDoNotRetry,
        fmt::format(
            R"(The store was emptied, but then --init failed; {{"init": false}} leaves it out. {})",
            error.what()));
  }
}

void InitScript::Run(const Connection& db, std::ostream& output) const {
  shell::Printer out(output, epoch_timestamps_);
  const std::atomic<int> never = 0;
  shell::Session session = {.db = db, .out = out, .signal = never};
  auto line = lines_.begin();
  const auto next_line = [&](bool /*continued*/) {
    return line == lines_.end() ? std::nullopt : std::optional(*line++);
  };
  shell::RunScript(path_, next_line, session);
  if (session.exit_status.value_or(0) != 0) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("{} ended with exit {}", path_, *session.exit_status));
  }
  if (!store_lasts_) return;
  NamespaceDescriptor marked = db.admin().DescribeNamespace(kNamespace);
  marked.configuration[kProperty] = fingerprint_;
  db.admin().ModifyNamespace(marked);
}

}  // namespace hblite::cli
