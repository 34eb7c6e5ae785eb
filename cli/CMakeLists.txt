find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

# The shell's language and commands, with no terminal or process of their own.
add_library(hblite_shell STATIC
  shell/admin_commands.cc shell/arguments.cc shell/data_commands.cc shell/interpreter.cc
  shell/parser.cc shell/printer.cc shell/region_commands.cc shell/schema_text.cc
  shell/snapshot_commands.cc shell/units.cc)
target_link_libraries(hblite_shell PUBLIC hblite_api fmt::fmt PRIVATE hblite_wire)

add_executable(hblite backup.cc main.cc serve.cc shell.cc shell/terminal.cc)
set_target_properties(hblite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(hblite PRIVATE HBLITE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hblite PRIVATE hblite_server hblite_shell CLI11::CLI11 PkgConfig::libedit)
install(TARGETS hblite)
