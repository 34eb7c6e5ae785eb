# What an embedding app gets from `cmake --install`: find_package(hblite), then hblite::hblite.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hblite)
install(TARGETS ${HBLITE_ENGINE} EXPORT hblite)
install(EXPORT hblite NAMESPACE hblite:: FILE hbliteTargets.cmake DESTINATION ${package_folder})
# And hblite::client, for one that connects to a cluster.
if(TARGET hblite_client)
  install(TARGETS hblite_wire hblite_sasl hblite_client EXPORT hblite_client)
  install(EXPORT hblite_client NAMESPACE hblite:: FILE hbliteClientTargets.cmake
    DESTINATION ${package_folder})
endif()
write_basic_package_version_file(hbliteConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/hbliteConfig.cmake ${PROJECT_BINARY_DIR}/hbliteConfigVersion.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)
