hblite_library(wal)
target_link_libraries(hblite_wal PUBLIC hblite_io PRIVATE fmt::fmt)
