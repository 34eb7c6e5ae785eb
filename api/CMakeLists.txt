hblite_library(api embedded)
target_link_libraries(hblite_api PUBLIC hblite_config hblite_filter hblite_io PRIVATE hblite_master fmt::fmt)
set_target_properties(hblite_api PROPERTIES EXPORT_NAME hblite)
add_library(hblite::hblite ALIAS hblite_api)
