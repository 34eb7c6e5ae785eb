if(NOT HBLITE_COMMAND)
  return()
endif()

add_executable(hblite_shell_test shell_test.cc)
target_link_libraries(hblite_shell_test PRIVATE hblite_shell hblite_script_runner GTest::gtest_main)
gtest_discover_tests(hblite_shell_test DISCOVERY_MODE PRE_TEST)

add_executable(hblite_transfer_test transfer_test.cc)
target_link_libraries(hblite_transfer_test PRIVATE hblite_transfer GTest::gtest_main)
target_include_directories(hblite_transfer_test SYSTEM PRIVATE ${RAPIDJSON})
gtest_discover_tests(hblite_transfer_test DISCOVERY_MODE PRE_TEST)

add_test(NAME Command COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:hblite>)
set_tests_properties(Command PROPERTIES TIMEOUT 120)

# The install suite builds and runs these. This target gives clang-tidy their flags.
add_library(hblite_examples OBJECT EXCLUDE_FROM_ALL
  ../../examples/quickstart/quickstart.cc ../../examples/unicode/unicode.cc)
target_link_libraries(hblite_examples PRIVATE hblite_api)
