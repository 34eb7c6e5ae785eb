# What CPack makes of the components `command` and `library`: a .deb of each, or a tarball of both.
set(in_command COMPONENT command EXCLUDE_FROM_ALL)
install(TARGETS hblite_standalone ${in_command})
install(FILES LICENSE TYPE DOC ${in_command})
install(FILES ${PROJECT_BINARY_DIR}/standalone/NOTICES.txt TYPE DOC RENAME copyright ${in_command})

set(CPACK_COMPONENTS_ALL command library)
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The hblite maintainers")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageByGenerator.cmake)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_PACKAGE_FILE_NAME hblite-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME hblite)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SECTION database)
set(CPACK_DEBIAN_COMMAND_DESCRIPTION
  "The hblite command: a server for HBase's clients, a shell, and tools for a store.")
set(CPACK_DEBIAN_COMMAND_PACKAGE_SHLIBDEPS ON)
if(HBLITE_KERBEROS)
  set(CPACK_DEBIAN_COMMAND_PACKAGE_SUGGESTS libgssapi-krb5-2)
endif()

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libhblite-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The static C++ libraries, their headers and the CMake package.")

# What hbliteConfig.cmake looks for, in the releases that it takes. The codecs come with RocksDB.
set(depends "hblite (= ${PROJECT_VERSION})" libexpat1-dev libmd-dev libpcre2-dev pkg-config)
foreach(package fmt Protobuf RocksDB)
  string(TOLOWER lib${package}-dev name)
  list(APPEND depends "${name} (>= ${${package}_release})" "${name} (<< ${${package}_release}.999)")
endforeach()
list(JOIN depends ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS)

include(CPack)
