hblite_library(client)
target_link_libraries(hblite_client PUBLIC hblite_arrow PRIVATE hblite_wire hblite_sasl fmt::fmt)
set_target_properties(hblite_client PROPERTIES EXPORT_NAME client)
add_library(hblite::client ALIAS hblite_client)
