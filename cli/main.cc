// The hblite command. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <iostream>
#include <map>

#include "cli/backup.h"
#include "cli/common/configuration.h"
#include "cli/common/signals.h"
#include "cli/config.h"
#include "cli/copy/copy.h"
#include "cli/dump.h"
#include "cli/import_export.h"
#include "cli/serve/serve.h"
#include "cli/shell.h"
#include "cli/verify.h"
#include "hblite/error.h"

namespace hblite::cli {
namespace {

constexpr int kUsageStatus = 2;

// Returns the flag.
const CLI::Option* AddFolderOrMemory(CLI::App& command, std::string& folder) {
  command.add_option("DIR", folder, "The store's folder, which is created if it is missing");
  return command.add_flag("--memory")->description("In place of DIR: keep no files");
}

// Once the command's flags are parsed, and before it runs, `use` is given what they say.
void AddConfiguration(CLI::App& command, const std::function<void(ConfigurationSources)>& use) {
  const CLI::Option* folder =
      command
          .add_option("--conf-dir", "Holds an hbase-site.xml, which wins over the environment's")
          ->type_name("DIR");
  const CLI::Option* no_env =
      command.add_flag("--no-env")
          ->description("Read no hbase-site.xml through HBASE_HOME or HBASE_CONF_DIR");
  const CLI::Option* keys = command.add_option("-D", "An HBase configuration key; wins over files")
                                ->take_all()
                                ->type_name("KEY=VALUE");
  command.parse_complete_callback([use, folder, no_env, keys] {
    ConfigurationSources sources{.environment = !no_env->as<bool>(),
                                 .conf_dir = folder->as<std::string>()};
    for (const std::string& text : keys->results()) {
      const std::size_t equals = text.find('=');
      if (equals == 0 || equals == std::string::npos) {
        throw CLI::ValidationError("-D takes key=value, not '" + text + "'");
      }
      sources.overrides[text.substr(0, equals)] = text.substr(equals + 1);
    }
    use(std::move(sources));
  });
}

// Keys that other flags have put in the store's configuration count as -D does.
void AddStoreOptions(CLI::App& command, Options& store) {
  command
      .add_option("--memory-budget", store.memory_budget_bytes,
                  "For memstores and the block cache; 256MiB unless set")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
  command.add_option("--disk-budget", store.disk_budget_bytes, "The most that the folder may hold")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
  AddConfiguration(command, [&store](ConfigurationSources sources) {
    for (const auto& [key, value] : store.configuration) sources.overrides[key] = value;
    store.configuration = Configure(sources);
  });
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

void AddKerberos(CLI::App& serve, Attributes& keys) {
  const auto for_both_roles = [&keys](const std::string& key, const std::string& value) {
    keys["hbase.master." + key] = keys["hbase.regionserver." + key] = value;
    keys["hbase.security.authentication"] = "kerberos";
  };
  serve
      .add_option_function<std::string>("--keytab", std::bind_front(for_both_roles, "keytab.file"),
                                        "Require Kerberos, with the server's keys from there")
      ->type_name("FILE");
  serve
      .add_option_function<std::string>("--principal",
                                        std::bind_front(for_both_roles, "kerberos.principal"),
                                        "The server's; the keytab's first unless configured")
      ->type_name("NAME");
}

void AddServe(CLI::App& app, ServeOptions& options, int& status) {
  CLI::App* serve = app.add_subcommand("serve", "Serve a store to HBase's clients");
  const CLI::Option* memory = AddFolderOrMemory(*serve, options.folder);
  serve->add_option("--zk-port", options.zookeeper_port,
                    "2181 unless configured; 0 takes a free port");
  serve->add_option("--rpc-port", options.rpc_port, "16020 unless configured; 0 takes a free port");
  serve->add_option("--thrift-port", options.thrift_port,
                    "9090 unless that is taken; 0 takes a free port");
  serve->add_option("--http-port", options.http_port,
                    "16010 unless that is taken; 0 takes a free port");
  serve->add_option("--bind", options.bind, "The IP address to listen on")->capture_default_str();
  serve->add_flag("--allow-unauthenticated", options.allow_unauthenticated)
      ->description("Needed to bind anything but loopback without a keytab");
  AddKerberos(*serve, options.store.configuration);
  serve->add_option("--advertise", options.advertise, "The RPC address that clients are to dial")
      ->take_last()
      ->type_name("HOST[:PORT]");
  serve->add_flag_function(
      "--controls,!--no-controls", [&options](std::int64_t sum) { options.controls = sum > 0; },
      "Clock, reset and faults on the HTTP port; on with --memory");
  serve->add_option("--backup-dir", options.backup_folder, "Lets POST /backup make copies there")
      ->type_name("DIR");
  serve
      ->add_option("--init", options.init_script,
                   "Shell commands to run at the start and after a reset")
      ->type_name("FILE");
  serve
      ->add_option("--write-conf", options.client_conf_folder,
                   "Write an hbase-site.xml for clients there")
      ->type_name("DIR");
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

CLI::App* AddTransfer(CLI::App& app, const char* name, const char* summary,
                      TransferOptions& options) {
  CLI::App* command = app.add_subcommand(name, summary);
  transfer::Options& file = options.file;
  command->add_option("STORE", options.store, "A folder, or a server's URL")->required();
  command->add_option("TABLE", file.table)->required();
  command->add_option("FILE", file.file, "Or - for stdin or stdout")->required();
  command->add_option("--format", file.format, "csv, tsv or jsonl, if not the file's extension");
  command->add_option("--separator", file.separator, "Such as ';', '\\t' or '\\x01'");
  command->add_option("--columns", file.columns, "As ImportTsv's: HBASE_ROW_KEY,f:name,f:age:int");
  command
      ->add_option("--type", file.types, "text, binary, long, int, short, double, float, boolean")
      ->allow_extra_args(false)
      ->type_name("NAME=TYPE");
  command->add_flag("--no-guard", file.no_guard, "No apostrophe before text such as =1+1");
  AddStoreOptions(*command, options.storing);
  return command;
}

void AddImport(CLI::App& app, TransferOptions& options, int& status) {
  CLI::App* command =
      AddTransfer(app, "import", "Load a table from CSV, TSV or JSON Lines", options);
  transfer::Options& file = options.file;
  command->add_option("--key", file.key, "The header's name for the row key, if not HBASE_ROW_KEY");
  command->add_option("--family", file.family, "Every name is a qualifier in this family");
  command->add_option("--skip", file.skip, "Lines to pass over at the start, such as a title");
  command->add_flag("--trim", file.trim, "Drop the spaces around fields");
  command->add_flag("--no-quotes", file.no_quotes, "Quotes are plain text, as in ImportTsv");
  command->add_option("--timestamp", file.timestamp,
                      "In ms, for cells that have none; or else now");
  command->add_option("--from-line", file.from_line,
                      "Write only from there, to go on after a failure");
  command->callback([&options, &status] { status = RunImport(options); });
}

void AddExport(CLI::App& app, TransferOptions& options, int& status) {
  CLI::App* command = AddTransfer(app, "export", "Save a table as CSV, TSV or JSON Lines", options);
  command->add_option("--start-row", options.file.start_row, "The first row; \\xNN is a byte");
  command->add_option("--stop-row", options.file.stop_row, "The row to stop before");
  command->callback([&options, &status] { status = RunExport(options); });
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

void AddCopy(CLI::App& app, CopyOptions& options, int& status) {
  CLI::App* copy = app.add_subcommand("copy", "Copy tables between folders, servers and clusters");
  copy->add_option("SRC", options.source, "A folder or a URL")->required();
  copy->add_option("DST", options.destination, "The same; a missing folder is created")->required();
  copy->add_option("TABLE", options.tables, "A table, or NAMESPACE:*; all unless given");
  copy->add_option("--start-row", options.start_row, "The first row; \\xNN stands for a byte");
  copy->add_option("--stop-row", options.stop_row, "The row to stop before");
  copy->add_flag("--into-existing", options.into_existing, "Also write into tables that exist");
  copy->add_flag("!--no-verify", options.verify, "Do not read both sides again to compare them");
  copy->add_option("--state-dir", options.state_folder, "Where progress is kept for a resume")
      ->type_name("DIR");
  AddStoreOptions(*copy, options.store);
  copy->callback([&options, &status] { status = RunCopy(options); });
}

void AddConfig(CLI::App& app, ConfigOptions& options, int& status) {
  CLI::App* config = app.add_subcommand("config", "Show each configuration key's value and origin");
  config->add_option("KEY", options.keys, "Show only these");
  config->add_flag("--json", options.json, "A JSON object on a line for each key");
  AddConfiguration(*config,
                   [&options](ConfigurationSources given) { options.sources = std::move(given); });
  config->callback([&options, &status] {
    RunConfig(options);
    status = 0;
  });
}

void AddVerify(CLI::App& app, int& status) {
  CLI::App* verify = app.add_subcommand("verify", "Check every byte of a store that is not open");
  const CLI::Option* folder = verify->add_option("DIR", "It is never changed")->required();
  const CLI::Option* copy =
      verify->add_option("--salvage", "Copy all that is readable to a missing or empty folder")
          ->type_name("NEWDIR");
  verify->callback([folder, copy, &status] {
    status = copy->empty() ? RunVerify(folder->as<std::string>())
                           : RunSalvage(folder->as<std::string>(), copy->as<std::string>());
  });
}

void AddDump(CLI::App& app, int& status) {
  CLI::App* dump = app.add_subcommand("dump", "Print a log, store file or manifest");
  const CLI::Option* file =
      dump->add_option("FILE", "One file of a store, such as data/MANIFEST")
          ->required()
          ->check([](const std::string& path) {
            const std::string fault = CLI::ExistingFile(path);
            return fault.empty() ? fault
                                 : fault + ". Give one file of a store, such as its MANIFEST";
          });
  const CLI::Option* layout = dump->add_flag("--layout")->description("Leave out the cells");
  const CLI::Option* whole = dump->add_flag("--whole")->description("Do not cut long values short");
  dump->callback([file, layout, whole, &status] {
    status = RunDump(file->as<std::string>(), layout->as<bool>(), whole->as<bool>());
  });
}

void AddIceberg(CLI::App& app) {
  static constexpr const char* kWhere =
      "This command is in the Python package: install it with the extra [iceberg], and run "
      "python3 -m hblite iceberg JOB";
  app.add_subcommand("iceberg", "Keep Apache Iceberg tables in step (in the Python package)")
      ->footer(kWhere)
      ->allow_extras()
      ->callback([] { std::cerr << "hblite: " << kWhere << '\n'; });
}

int Main(int argc, char** argv) {
  CLI::App app("An embedded column-family store that behaves like Apache HBase", "hblite");
  app.set_version_flag("--version", "hblite " HBLITE_VERSION);
  app.require_subcommand(0, 1);

  int status = kUsageStatus;
  ShellOptions shell;
  ServeOptions serve;
  TransferOptions transfer;
  CopyOptions copy;
  ConfigOptions config;
  const std::map<std::string_view, std::function<void()>> commands = {
      {"backup", [&] { AddBackup(app, status); }},
      {"config", [&] { AddConfig(app, config, status); }},
      {"copy", [&] { AddCopy(app, copy, status); }},
      {"dump", [&] { AddDump(app, status); }},
      {"export", [&] { AddExport(app, transfer, status); }},
      {"iceberg", [&] { AddIceberg(app); }},
      {"import", [&] { AddImport(app, transfer, status); }},
      {"serve", [&] { AddServe(app, serve, status); }},
      {"shell", [&] { AddShell(app, shell, status); }},
      {"verify", [&] { AddVerify(app, status); }},
  };
  // Declaring the flags of them all is a quarter of the work of starting.
  const auto named = commands.find(argc > 1 ? argv[1] : "");
  for (const auto& [name, add] : commands) {
    if (named == commands.end() || named->first == name) add();
  }
  if (argc > 1 && named == commands.end() && argv[1][0] != '-') {
    const bool asks = argv[1] == std::string_view("help");
    if (!asks) std::cerr << "hblite: There is no command '" << argv[1] << "'\n\n";
    (asks ? std::cout : std::cerr) << app.help();
    return asks ? 0 : kUsageStatus;
  }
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
  std::cerr << "hblite: " << hblite::cli::WithOrigins(error.what()) << '\n';
  const int signal = hblite::cli::CaughtSignal();
  return signal != 0 ? hblite::cli::kSignalStatus + signal : 1;
}
