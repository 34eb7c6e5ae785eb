# `scripts/test portability` runs it from two builds in turn.
add_executable(hblite_exchange EXCLUDE_FROM_ALL exchange.cc)
target_link_libraries(hblite_exchange PRIVATE hblite_inspect fmt::fmt)
