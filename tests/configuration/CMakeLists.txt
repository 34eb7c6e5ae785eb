add_executable(hblite_configuration_test configuration_test.cc)
target_link_libraries(hblite_configuration_test PRIVATE hblite_api GTest::gmock_main)
gtest_discover_tests(hblite_configuration_test DISCOVERY_MODE PRE_TEST)

if(HBLITE_COMMAND)
  add_test(NAME ConfiguredCommand
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:hblite>)
  set_tests_properties(ConfiguredCommand PROPERTIES TIMEOUT 120)
endif()
