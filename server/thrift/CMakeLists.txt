# The static library adds only what we use, and so none of the OpenSSL that the shared one loads.
find_library(THRIFT_LIBRARY NAMES libthrift.a thrift REQUIRED)
find_path(THRIFT_INCLUDE_DIR thrift/Thrift.h REQUIRED)
find_program(THRIFT_COMPILER thrift REQUIRED)

# As templates, the generated client and processor, which we do not use, are never compiled.
set(out ${PROJECT_BINARY_DIR}/generated/server/thrift)
file(MAKE_DIRECTORY ${out})
add_custom_command(
  OUTPUT ${out}/Hbase.cpp ${out}/Hbase.h ${out}/Hbase.tcc
         ${out}/hbase_types.cpp ${out}/hbase_types.h ${out}/hbase_types.tcc
  COMMAND ${THRIFT_COMPILER} -out ${out} --gen cpp:templates,no_skeleton,moveable_types
          ${CMAKE_CURRENT_SOURCE_DIR}/hbase.thrift
  COMMAND ${CMAKE_COMMAND} -E touch ${out}/Hbase.cpp ${out}/Hbase.h ${out}/Hbase.tcc
          ${out}/hbase_types.cpp ${out}/hbase_types.h ${out}/hbase_types.tcc
  DEPENDS hbase.thrift)
add_library(hblite_thrift_idl STATIC ${out}/Hbase.cpp ${out}/hbase_types.cpp)
target_compile_options(hblite_thrift_idl PRIVATE -w)
target_include_directories(hblite_thrift_idl SYSTEM
  PUBLIC ${PROJECT_BINARY_DIR}/generated ${THRIFT_INCLUDE_DIR})
target_link_libraries(hblite_thrift_idl PUBLIC ${THRIFT_LIBRARY})

target_sources(hblite_server PRIVATE
  admin_calls.cc call.cc codec.cc gateway.cc row_calls.cc scan_calls.cc thrift_session.cc)
target_link_libraries(hblite_server PRIVATE hblite_thrift_idl)
