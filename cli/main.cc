// The hblite command. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/backup.h"
#include "cli/serve.h"
#include "cli/shell.h"
#include "hblite/error.h"

namespace hblite::cli {
namespace {

constexpr int kUsageStatus = 2;

// Returns the flag.
const CLI::Option* AddFolderOrMemory(CLI::App& command, std::string& folder) {
  command.add_option("DIR", folder, "The store's folder, which is created if it is missing");
  return command.add_flag("--memory")->description("In place of DIR: keep no files");
}

void AddStoreOptions(CLI::App& command, Options& store) {
  command
      .add_option("--memory-budget", store.memory_budget_bytes,
                  "For memstores and the block cache; 256MiB unless set")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
  command.add_option("--disk-budget", store.disk_budget_bytes, "The most that the folder may hold")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
  const auto define = [&store](const std::vector<std::string>& definitions) {
    for (const std::string& text : definitions) {
      const std::size_t equals = text.find('=');
      if (equals == 0 || equals == std::string::npos) {
        throw CLI::ValidationError("-D takes key=value, not '" + text + "'");
      }
      store.configuration[text.substr(0, equals)] = text.substr(equals + 1);
    }
  };
  command.add_option_function<std::vector<std::string>>("-D", define, "An HBase configuration key")
      ->allow_extra_args(false)
      ->type_name("KEY=VALUE");
}

void AddShell(CLI::App& app, ShellOptions& options, int& status) {
  CLI::App* shell =
      app.add_subcommand("shell", "Run `hbase shell` commands from a terminal, a file or stdin");
  const CLI::Option* memory = AddFolderOrMemory(*shell, options.folder);
  shell->add_option("SCRIPT", options.script, "A file of commands; it stops at its first error");
  shell->get_option("DIR")->description("A folder, created if it is missing, or a server's URL");
  shell->add_flag("--manual-maintenance", options.store.manual_maintenance,
                  "Flush, compact and split only when a command says so");
  AddStoreOptions(*shell, options.store);
  shell->callback([&options, &status, memory] {
    if (memory->as<bool>() ? !options.script.empty() : options.folder.empty()) {
      throw CLI::ValidationError("shell takes either DIR or --memory, and then at most a SCRIPT");
    }
    if (memory->as<bool>()) std::swap(options.folder, options.script);
    status = RunShell(options);
  });
}

void AddServe(CLI::App& app, ServeOptions& options, int& status) {
  CLI::App* serve = app.add_subcommand("serve", "Serve a store to HBase's clients");
  const CLI::Option* memory = AddFolderOrMemory(*serve, options.folder);
  serve->add_option("--zk-port", options.zookeeper_port, "0 takes a free port")
      ->capture_default_str();
  serve->add_option("--rpc-port", options.rpc_port, "0 takes a free port")->capture_default_str();
  serve->add_option("--thrift-port", options.thrift_port,
                    "9090 unless that is taken; 0 takes a free port");
  serve->add_option("--http-port", options.http_port,
                    "16010 unless that is taken; 0 takes a free port");
  serve->add_option("--bind", options.bind, "The IP address to listen on")->capture_default_str();
  serve->add_flag("--allow-unauthenticated", options.allow_unauthenticated)
      ->description("Needed to bind anything but loopback");
  serve->add_option("--advertise", options.advertise, "The RPC address that clients are to dial")
      ->type_name("HOST[:PORT]");
  serve->add_flag_function(
      "--controls,!--no-controls", [&options](std::int64_t sum) { options.controls = sum > 0; },
      "Clock, reset and faults on the HTTP port; on with --memory");
  serve->add_option("--backup-dir", options.backup_folder, "Lets POST /backup make copies there")
      ->type_name("DIR");
  serve->add_option("--init", options.init_script, "Shell commands to run before it is ready")
      ->type_name("FILE");
  serve->add_flag("--exit-with-stdin", options.exit_with_stdin)
      ->description("Stop when stdin closes, as it does when the parent dies");
  AddStoreOptions(*serve, options.store);
  serve->callback([&options, &status, memory] {
    if (memory->as<bool>() != options.folder.empty()) {
      throw CLI::ValidationError("serve takes either DIR or --memory");
    }
    status = RunServe(options);
  });
}

void AddBackup(CLI::App& app, int& status) {
  CLI::App* backup = app.add_subcommand("backup", "Copy a store to a folder that opens as it is");
  const CLI::Option* store = backup->add_option("STORE", "The store's folder")->required();
  const CLI::Option* copy = backup->add_option("DIR", "A missing or empty folder")->required();
  backup->callback([store, copy, &status] {
    RunBackup(store->as<std::string>(), copy->as<std::string>());
    status = 0;
  });
}

int Main(int argc, char** argv) {
  CLI::App app("An embedded column-family store that behaves like Apache HBase", "hblite");
  app.set_version_flag("--version", "hblite " HBLITE_VERSION);
  app.require_subcommand(0, 1);

  int status = kUsageStatus;
  ShellOptions shell;
  AddShell(app, shell, status);
  ServeOptions serve;
  AddServe(app, serve, status);
  AddBackup(app, status);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageStatus;
  }
  if (app.get_subcommands().empty()) std::cerr << app.help();
  return status;
}

}  // namespace
}  // namespace hblite::cli

int main(int argc, char** argv) try {
  return hblite::cli::Main(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "hblite: " << error.what() << '\n';
  return 1;
}
