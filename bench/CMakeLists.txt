find_package(gflags REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(peers REQUIRED IMPORTED_TARGET lmdb sqlite3)

add_library(hblite_bench_common OBJECT
  common/data.cc common/process.cc common/text.cc
  stores/hblite_store.cc stores/lmdb_store.cc stores/rocksdb_store.cc stores/sqlite_store.cc
  stores/store.cc)
target_link_libraries(hblite_bench_common PUBLIC
  hblite_api ${HBLITE_ROCKSDB} PkgConfig::peers gflags fmt::fmt)

add_executable(hblite_scale
  scale/extremes.cc scale/features.cc scale/main.cc scale/tables.cc scale/volume.cc)
target_link_libraries(hblite_scale PRIVATE hblite_bench_common)

add_executable(hblite_bench
  embedded/chart.cc embedded/main.cc embedded/plan.cc embedded/report.cc embedded/runner.cc
  embedded/work.cc)
target_link_libraries(hblite_bench PRIVATE hblite_bench_common)

add_executable(hblite_controls_bench controls/main.cc)
target_link_libraries(hblite_controls_bench PRIVATE hblite_api fmt::fmt)

add_executable(hblite_inspect_bench inspect/main.cc)
target_link_libraries(hblite_inspect_bench PRIVATE hblite_inspect fmt::fmt)

if(HBLITE_COMMAND)
  add_executable(hblite_client_bench client/main.cc)
  target_link_libraries(hblite_client_bench PRIVATE hblite_client fmt::fmt)
endif()
