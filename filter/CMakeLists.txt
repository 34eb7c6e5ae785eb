find_package(PkgConfig REQUIRED)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

hblite_library(filter
  column_filters.cc comparator.cc filter_language.cc filter_list.cc java_regex.cc regex_comparator.cc
  row_filters.cc text.cc value_filters.cc)
target_link_libraries(hblite_filter PUBLIC hblite_model PRIVATE fmt::fmt PkgConfig::PCRE2)
