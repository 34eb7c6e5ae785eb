find_package(PkgConfig REQUIRED)
pkg_check_modules(md REQUIRED IMPORTED_TARGET libmd)

hblite_library(wire)
hblite_protos(hblite_wire
  proto/admin.proto proto/client.proto proto/common.proto proto/comparator.proto
  proto/feed.proto proto/filter.proto proto/master.proto proto/registry.proto proto/rpc.proto)
target_link_libraries(hblite_wire
  PUBLIC hblite_filter hblite_model protobuf::libprotobuf-lite
  PRIVATE fmt::fmt PkgConfig::md)
