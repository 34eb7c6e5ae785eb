hblite_library(region)
hblite_protos(hblite_region manifest.proto)
target_link_libraries(hblite_region
  PUBLIC hblite_storage hblite_wal
  PRIVATE fmt::fmt $<BUILD_INTERFACE:tsl::robin_map>)
