hblite_library(inspect)
target_include_directories(hblite_inspect SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# The codecs are those that RocksDB links already.
target_link_libraries(hblite_inspect
  PUBLIC hblite_api
  PRIVATE hblite_master fmt::fmt lz4 snappy z zstd)
set_target_properties(hblite_inspect PROPERTIES EXPORT_NAME inspect)
add_library(hblite::inspect ALIAS hblite_inspect)
