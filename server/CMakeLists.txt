find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)

hblite_library(server
  server.cc settings.cc
  control/traffic.cc
  net/dispatcher.cc net/inbox.cc net/network.cc
  rpc/admin_service.cc rpc/call.cc rpc/cluster_service.cc rpc/ddl_service.cc rpc/failure.cc
  rpc/listing_service.cc rpc/meta_table.cc rpc/multi_call.cc rpc/nonces.cc rpc/regions.cc
  rpc/row_actions.cc rpc/row_service.cc rpc/rpc_session.cc rpc/scan_service.cc
  rpc/procedures.cc rpc/slow_log.cc rpc/snapshot_service.cc
  zookeeper/zookeeper_session.cc)
target_include_directories(hblite_server SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_link_libraries(hblite_server PUBLIC hblite_api PRIVATE hblite_wire fmt::fmt Threads::Threads)
add_subdirectory(thrift)
