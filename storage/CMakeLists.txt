hblite_library(storage)
target_link_libraries(hblite_storage
  PUBLIC hblite_io
  PRIVATE fmt::fmt ${HBLITE_ROCKSDB})
