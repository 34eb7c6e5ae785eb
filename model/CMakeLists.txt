find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

hblite_library(model)
target_include_directories(hblite_model SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(hblite_model PRIVATE fmt::fmt)
