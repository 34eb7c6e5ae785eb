# standalone/hblite: the command linked again, so that it needs only the C runtime. The packages
# carry it. It takes the static libraries of Debian's and Ubuntu's -dev packages.
if(NOT HBLITE_COMMAND)
  message(FATAL_ERROR "HBLITE_STANDALONE needs HBLITE_COMMAND")
endif()
hblite_libraries_so_far(ours)
set(theirs rocksdb snappy z bz2 lz4 zstd protobuf-lite pcre2-8 expat md csv edit tinfo bsd)
list(TRANSFORM theirs REPLACE .+ -l:lib\\0.a)

add_executable(hblite_standalone cmake/static_fmt.cc $<TARGET_OBJECTS:hblite>)
add_dependencies(hblite_standalone hblite)
set_target_properties(hblite_standalone PROPERTIES
  OUTPUT_NAME hblite RUNTIME_OUTPUT_DIRECTORY standalone)
target_link_options(hblite_standalone PRIVATE
  -s -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)

# The archives come first and answer every symbol, so that none of the shared libraries is needed.
set(archives "")
foreach(library IN LISTS ours)
  list(APPEND archives $<TARGET_FILE:${library}>)
endforeach()
target_link_libraries(hblite_standalone PRIVATE
  -Wl,--start-group ${archives} ${theirs} -Wl,--end-group hblite_server hblite_shell)

# standalone/NOTICES.txt: our licence, and those of the libraries that are linked in or that the
# wheel carries. Debian's files only name the common licences, so the texts of those follow.
function(hblite_write_notices)
  file(READ LICENSE notices)
  string(PREPEND notices "==== hblite ====\n")
  hblite_debian_packages(packages engine|build)
  list(FILTER packages INCLUDE REGEX -dev$)
  foreach(package IN LISTS packages ITEMS libbsd-dev libncurses-dev)  # Those two are libedit's.
    file(READ /usr/share/doc/${package}/copyright text)
    string(APPEND notices "\n==== ${package} ====\n${text}")
  endforeach()
  file(GLOB licences /usr/share/common-licenses/*-*)
  set(named "${notices}")
  foreach(licence IN LISTS licences)
    cmake_path(GET licence FILENAME name)
    if(named MATCHES "[ /]${name}")
      file(READ ${licence} text)
      string(APPEND notices "\n==== ${licence} ====\n${text}")
    endif()
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/standalone/NOTICES.txt "${notices}")
endfunction()
hblite_write_notices()
