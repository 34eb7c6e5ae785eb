if(NOT HBLITE_COMMAND)
  return()
endif()

# check.py writes the C++ blocks of the pages into this file, and then builds the target.
set(snippets ${CMAKE_CURRENT_BINARY_DIR}/snippets.cc)
set_source_files_properties(${snippets} PROPERTIES GENERATED ON)
add_executable(hblite_snippets EXCLUDE_FROM_ALL ${snippets})
target_compile_options(hblite_snippets PRIVATE -O0 -Werror -Wno-unused)
target_link_libraries(hblite_snippets PRIVATE hblite_client hblite_inspect)
