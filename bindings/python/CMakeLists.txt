find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# The stable ABI, so that one wheel serves Python 3.11 and all that follow.
add_library(hblite_python MODULE native/feed.cc native/module.cc)
set_target_properties(hblite_python PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(hblite_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(hblite_python PRIVATE hblite_client Python::Module)
target_link_options(hblite_python PRIVATE LINKER:--exclude-libs,ALL,--as-needed)

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS hblite_python DESTINATION hblite ${in_wheel})
if(HBLITE_STANDALONE)
  # auditwheel takes Expat to be on every system, and so would not copy it into the wheel.
  target_link_options(hblite_python PRIVATE
    LINKER:--whole-archive,${EXPAT_FOR_PROGRAMS},--no-whole-archive)
  install(TARGETS hblite_standalone DESTINATION hblite/bin ${in_wheel})
else()
  install(TARGETS hblite DESTINATION hblite/bin ${in_wheel})
endif()
