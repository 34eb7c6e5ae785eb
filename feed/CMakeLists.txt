hblite_library(feed)
target_link_libraries(hblite_feed PUBLIC hblite_region PRIVATE fmt::fmt)
