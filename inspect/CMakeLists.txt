hblite_library(inspect)
target_link_libraries(hblite_inspect PUBLIC hblite_api PRIVATE hblite_region fmt::fmt)
set_target_properties(hblite_inspect PROPERTIES EXPORT_NAME inspect)
add_library(hblite::inspect ALIAS hblite_inspect)
