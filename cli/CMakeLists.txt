find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
find_library(LIBCSV NAMES libcsv.a csv REQUIRED)  # Static, so that it adds nothing to start-up.
find_path(RAPIDJSON rapidjson/document.h REQUIRED)

# The shell's language and commands, with no terminal or process of their own.
hblite_sources(sources shell)
add_library(hblite_shell STATIC ${sources})
target_link_libraries(hblite_shell PUBLIC hblite_api fmt::fmt PRIVATE hblite_inspect hblite_wire)
target_compile_definitions(hblite_shell PRIVATE HBLITE_VERSION="${PROJECT_VERSION}")

# Tables to and from files.
hblite_sources(sources transfer)
add_library(hblite_transfer STATIC ${sources})
target_link_libraries(hblite_transfer PUBLIC hblite_api fmt::fmt PRIVATE hblite_filter ${LIBCSV})
target_include_directories(hblite_transfer SYSTEM PRIVATE ${RAPIDJSON})

hblite_sources(sources ${CMAKE_CURRENT_SOURCE_DIR} common copy serve)
add_executable(hblite ${sources})
set_target_properties(hblite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(hblite PRIVATE HBLITE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hblite PRIVATE
  hblite_client hblite_inspect hblite_server hblite_shell hblite_transfer
  CLI11::CLI11 PkgConfig::libedit)
install(TARGETS hblite)
