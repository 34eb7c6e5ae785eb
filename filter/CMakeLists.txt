find_package(PkgConfig REQUIRED)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

hblite_library(filter)
target_link_libraries(hblite_filter PUBLIC hblite_model PRIVATE fmt::fmt PkgConfig::PCRE2)
