add_executable(hblite_inspect_test explain_test.cc verify_test.cc)
target_compile_definitions(hblite_inspect_test PRIVATE
  HBLITE_TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
# The sweeps spend their time in the libraries, and this halves the time to build them.
target_compile_options(hblite_inspect_test PRIVATE -O0)
target_link_libraries(hblite_inspect_test PRIVATE
  hblite_inspect hblite_simulation fmt::fmt GTest::gtest_main)
gtest_discover_tests(hblite_inspect_test DISCOVERY_MODE PRE_TEST)

if(HBLITE_COMMAND)
  add_test(NAME InspectCommands
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:hblite>)
endif()
