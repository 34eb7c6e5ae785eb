# standalone/hblite: the command linked again, so that it needs only the C runtime. The packages
# carry it. It takes the static libraries of Debian's and Ubuntu's -dev packages.
set(ours ${HBLITE_ENGINE} hblite_wire hblite_sasl hblite_client hblite_server
  hblite_shell hblite_transfer)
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
