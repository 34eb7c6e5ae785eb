# The libraries are static, so an app links what they use.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(EXPAT)
find_dependency(fmt)
find_dependency(Protobuf)
find_dependency(RocksDB)
find_dependency(PkgConfig)
pkg_check_modules(PCRE2 REQUIRED QUIET IMPORTED_TARGET libpcre2-8)

include(${CMAKE_CURRENT_LIST_DIR}/hbliteTargets.cmake)

# Only hblite::client needs libmd.
pkg_check_modules(md QUIET IMPORTED_TARGET libmd)
if(md_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/hbliteClientTargets.cmake OPTIONAL)
endif()
