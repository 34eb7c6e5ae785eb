hblite_library(master)
target_link_libraries(hblite_master PUBLIC hblite_feed hblite_hazards PRIVATE fmt::fmt)
