hblite_library(wal log_reader.cc record.cc write_ahead_log.cc)
target_link_libraries(hblite_wal PUBLIC hblite_io PRIVATE fmt::fmt)
