# The libraries that more than one folder uses. A folder finds the others itself.

# hblite_debian_packages(VARIABLE GROUPS): the libraries and code generators that
# scripts/packages.txt lists for some groups, which are given as a regular expression.
function(hblite_debian_packages variable groups)
  file(STRINGS ${PROJECT_SOURCE_DIR}/scripts/packages.txt packages
    REGEX "^(${groups}) (.*-dev|.*-compiler|pkg-config)$")
  list(TRANSFORM packages REPLACE "^.* " "")
  set(${variable} ${packages} PARENT_SCOPE)
endfunction()

# CMake stops at the first library that it misses, and cannot say which package holds it.
function(hblite_name_missing_packages)
  set(groups engine)
  if(HBLITE_COMMAND)
    string(APPEND groups |build)
  endif()
  if(HBLITE_TESTS)
    string(APPEND groups |test)
  endif()
  hblite_debian_packages(packages ${groups})
  execute_process(COMMAND dpkg-query --show "--showformat=\${Package}=\${db:Status-Status};"
    ${packages} OUTPUT_VARIABLE installed RESULT_VARIABLE status ERROR_QUIET)
  list(TRANSFORM installed REPLACE "=installed$" "")
  list(REMOVE_ITEM packages "" ${installed})
  if(packages AND status MATCHES "^[01]$")
    list(JOIN packages " " packages)
    message(NOTICE "hblite: if a library is not found below, run\n  sudo apt-get install ${packages}")
  endif()
endfunction()
hblite_name_missing_packages()

find_package(Threads REQUIRED)
find_package(tsl-robin-map REQUIRED)

find_package(fmt REQUIRED)
# Later releases of <fmt/core.h> declare fmt::format only on request. Debian's does, and is quicker
# to compile than <fmt/format.h>.
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()

# From release 22 on, only Protobuf's own package knows that it needs Abseil. Debian has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()

# RocksDB's package takes a version to mean that major release alone.
find_package(RocksDB REQUIRED)
if(RocksDB_VERSION VERSION_LESS 7.8)
  message(FATAL_ERROR
    "hblite needs RocksDB 7.8 or later, as in Debian 12 and Ubuntu 24.04, but ${RocksDB_DIR} has "
    "${RocksDB_VERSION}. Name another with -DCMAKE_PREFIX_PATH.")
endif()

# Linked statically, RocksDB adds only the parts that we use, and no time to start-up. Debian's
# static build is not position-independent, though, so a shared object gets the shared one.
if(TARGET RocksDB::rocksdb AND TARGET RocksDB::rocksdb-shared)
  set(in_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  set(HBLITE_ROCKSDB $<IF:${in_program},RocksDB::rocksdb,RocksDB::rocksdb-shared>)
elseif(TARGET RocksDB::rocksdb)
  set(HBLITE_ROCKSDB RocksDB::rocksdb)
else()
  set(HBLITE_ROCKSDB RocksDB::rocksdb-shared)
endif()
