find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(EVENT_INCLUDE_DIR event2/http.h REQUIRED)
# Linked statically, libevent adds nothing to start-up, nor to what the command needs to run.
foreach(part extra pthreads core)
  find_library(EVENT_${part}_LIBRARY NAMES libevent_${part}.a event_${part} REQUIRED)
  list(APPEND event_libraries ${EVENT_${part}_LIBRARY})
endforeach()

hblite_library(server control http net rpc zookeeper)
target_include_directories(hblite_server SYSTEM PRIVATE ${ASIO_INCLUDE_DIR} ${EVENT_INCLUDE_DIR})
target_link_libraries(hblite_server PUBLIC hblite_api
  PRIVATE hblite_inspect hblite_sasl hblite_wire
    fmt::fmt nlohmann_json::nlohmann_json ${event_libraries} Threads::Threads)

# The inspector's page goes into the command, as string literals.
file(GLOB page CONFIGURE_DEPENDS http/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
foreach(path IN LISTS page)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND page_files "{\"${name}\", R\"page(${text})page\"},\n")
endforeach()
configure_file(http/page_files.cc.in page_files.cc @ONLY)
target_sources(hblite_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)

add_subdirectory(thrift)
