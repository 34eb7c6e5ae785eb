# What an embedding app gets from `cmake --install`: find_package(hblite), then hblite::hblite.
include(CMakePackageConfigHelpers)

set(in_package DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/hblite COMPONENT library)
install(TARGETS ${HBLITE_ENGINE} EXPORT hblite COMPONENT library)
install(EXPORT hblite NAMESPACE hblite:: FILE hbliteTargets.cmake ${in_package})
# And hblite::client, for one that connects to a cluster.
if(HBLITE_COMMAND)
  install(TARGETS ${HBLITE_CLIENT} EXPORT hblite_client COMPONENT library)
  install(EXPORT hblite_client NAMESPACE hblite:: FILE hbliteClientTargets.cmake ${in_package})
endif()

foreach(package fmt Protobuf RocksDB)
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" ${package}_release "${${package}_VERSION}")
endforeach()
set(protobuf_mode MODULE)
if(Protobuf_DIR)
  set(protobuf_mode CONFIG)
endif()
configure_file(cmake/hbliteConfig.cmake.in hbliteConfig.cmake @ONLY)
write_basic_package_version_file(hbliteConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/hbliteConfig.cmake ${PROJECT_BINARY_DIR}/hbliteConfigVersion.cmake
  ${in_package})
install(FILES LICENSE TYPE DOC)
