find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(EVENT_INCLUDE_DIR event2/http.h REQUIRED)
# Linked statically, libevent adds nothing to start-up, nor to what the command needs to run.
foreach(part extra pthreads core)
  find_library(EVENT_${part}_LIBRARY NAMES libevent_${part}.a event_${part} REQUIRED)
  list(APPEND event_libraries ${EVENT_${part}_LIBRARY})
endforeach()

hblite_library(server
  endpoints.cc server.cc settings.cc
  control/traffic.cc
  http/api.cc http/listener.cc http/origin.cc
  net/dispatcher.cc net/inbox.cc net/network.cc
  rpc/admin_service.cc rpc/call.cc rpc/cluster_service.cc rpc/ddl_service.cc rpc/failure.cc
  rpc/former_regions.cc rpc/interceptor.cc rpc/listing_service.cc rpc/meta_table.cc
  rpc/multi_call.cc rpc/nonces.cc rpc/procedures.cc rpc/regions.cc rpc/row_actions.cc
  rpc/row_service.cc rpc/rpc_session.cc rpc/scan_service.cc rpc/slow_log.cc rpc/snapshot_service.cc
  zookeeper/zookeeper_session.cc)
target_include_directories(hblite_server SYSTEM PRIVATE ${ASIO_INCLUDE_DIR} ${EVENT_INCLUDE_DIR})
target_link_libraries(hblite_server PUBLIC hblite_api
  PRIVATE hblite_wire fmt::fmt nlohmann_json::nlohmann_json ${event_libraries} Threads::Threads)
add_subdirectory(thrift)
