hblite_library(api embedded)
target_link_libraries(hblite_api PUBLIC hblite_config hblite_filter hblite_io PRIVATE hblite_master fmt::fmt)
