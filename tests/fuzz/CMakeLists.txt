if(NOT HBLITE_COMMAND)
  return()
endif()

add_library(hblite_fuzz_targets STATIC
  fields.cc file_targets.cc sample.cc session_seeds.cc session_targets.cc text_targets.cc)
target_link_libraries(hblite_fuzz_targets
  PUBLIC hblite_server PRIVATE hblite_shell hblite_thrift_idl hblite_wire)
target_compile_definitions(hblite_fuzz_targets
  INTERFACE HBLITE_CORPUS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

add_executable(hblite_fuzz_test replay_test.cc)
target_link_libraries(hblite_fuzz_test PRIVATE hblite_fuzz_targets GTest::gtest_main)
gtest_discover_tests(hblite_fuzz_test
  DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)

# Every build compiles the entry points, but only the fuzz preset has a libFuzzer to link them to.
add_library(hblite_fuzz_entry OBJECT fuzzer.cc)
target_link_libraries(hblite_fuzz_entry PUBLIC hblite_fuzz_targets)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "fuzzer-no-link")
  add_executable(hblite_fuzz)
  target_link_libraries(hblite_fuzz PRIVATE hblite_fuzz_entry)
  target_link_options(hblite_fuzz PRIVATE -fsanitize=fuzzer)
endif()
