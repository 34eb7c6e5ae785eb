find_package(EXPAT 2.4 REQUIRED)

# As with RocksDB: static in a program, to add nothing to start-up, and shared in a shared object.
find_library(EXPAT_FOR_PROGRAMS NAMES libexpat.a expat REQUIRED)
set(expat $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${EXPAT_FOR_PROGRAMS},EXPAT::EXPAT>)

hblite_library(config)
target_link_libraries(hblite_config PUBLIC hblite_io PRIVATE hblite_region fmt::fmt ${expat})
