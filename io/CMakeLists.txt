hblite_library(io)
target_link_libraries(hblite_io PUBLIC hblite_model PRIVATE fmt::fmt Threads::Threads)
