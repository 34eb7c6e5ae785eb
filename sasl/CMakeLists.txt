hblite_library(sasl)
target_link_libraries(hblite_sasl PUBLIC hblite_model PRIVATE fmt::fmt)

# Only the headers are needed here. The library is loaded when Kerberos is first used.
if(HBLITE_KERBEROS)
  find_path(GSSAPI_INCLUDE_DIR gssapi/gssapi_ext.h REQUIRED)
  target_include_directories(hblite_sasl SYSTEM PRIVATE ${GSSAPI_INCLUDE_DIR})
  target_compile_definitions(hblite_sasl PRIVATE HBLITE_KERBEROS)
  target_link_libraries(hblite_sasl PRIVATE ${CMAKE_DL_LIBS})
endif()
