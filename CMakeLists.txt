cmake_minimum_required(VERSION 3.22)
project(hblite VERSION 0.1.0 LANGUAGES CXX)

option(HBLITE_COMMAND "Build the hblite command" ${PROJECT_IS_TOP_LEVEL})
option(HBLITE_TESTS "Build the tests" OFF)
option(HBLITE_BENCH "Build the benchmarks" OFF)
option(HBLITE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${HBLITE_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(cmake/Library.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Protobuf REQUIRED)
find_package(RocksDB REQUIRED)
find_package(tsl-robin-map REQUIRED)

# Linked statically, RocksDB adds only the parts that we use, and no time to start-up.
if(TARGET RocksDB::rocksdb)
  set(HBLITE_ROCKSDB RocksDB::rocksdb)
else()
  set(HBLITE_ROCKSDB RocksDB::rocksdb-shared)
endif()

# Each folder may use only those above it.
add_subdirectory(model)
add_subdirectory(io)
add_subdirectory(filter)
add_subdirectory(wal)
add_subdirectory(storage)
add_subdirectory(region)
add_subdirectory(api)

# The engine may go into a shared object, such as the Python module.
set(HBLITE_ENGINE
  hblite_model hblite_io hblite_filter hblite_wal hblite_storage hblite_region hblite_api)
set_property(TARGET ${HBLITE_ENGINE} PROPERTY POSITION_INDEPENDENT_CODE ON)
set_property(TARGET ${HBLITE_ENGINE} APPEND PROPERTY COMPILE_OPTIONS -fno-semantic-interposition)

if(HBLITE_COMMAND)
  add_subdirectory(wire)
  add_subdirectory(server)
  add_subdirectory(cli)
endif()
if(HBLITE_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_subdirectory(tests/engine)
  add_subdirectory(tests/filter)
  add_subdirectory(tests/storage)
  add_subdirectory(tests/cli)
  add_subdirectory(tests/controls)
  add_subdirectory(tests/server)
  add_subdirectory(tests/thrift)
endif()
if(HBLITE_BENCH)
  add_subdirectory(bench)
endif()

include(cmake/Install.cmake)
