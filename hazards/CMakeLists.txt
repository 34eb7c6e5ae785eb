hblite_library(hazards)
target_link_libraries(hblite_hazards PUBLIC hblite_region PRIVATE fmt::fmt)
