hblite_library(manifest)
hblite_protos(hblite_manifest manifest.proto)
target_link_libraries(hblite_manifest PUBLIC hblite_storage hblite_wal PRIVATE fmt::fmt)
