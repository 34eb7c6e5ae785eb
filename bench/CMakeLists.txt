find_package(gflags REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(lmdb REQUIRED IMPORTED_TARGET lmdb)

add_executable(hblite_bench
  data.cc hblite_store.cc lmdb_store.cc main.cc rocksdb_store.cc workload.cc)
target_link_libraries(hblite_bench PRIVATE
  hblite_api ${HBLITE_ROCKSDB} PkgConfig::lmdb gflags fmt::fmt)
