hblite_library(region)
target_link_libraries(hblite_region
  PUBLIC hblite_manifest
  PRIVATE fmt::fmt $<BUILD_INTERFACE:tsl::robin_map>)
