hblite_library(storage
  arena.cc block.cc block_cache.cc bloom.cc compaction_policy.cc expiry.cc family_settings.cc file_cursor.cc
  file_part.cc file_pool.cc markers.cc memstore.cc merger.cc rewrite.cc row_index.cc sst.cc store.cc
  store_file.cc store_file_writer.cc store_scanner.cc version_history.cc visibility.cc)
target_link_libraries(hblite_storage
  PUBLIC hblite_io
  PRIVATE fmt::fmt ${HBLITE_ROCKSDB})
