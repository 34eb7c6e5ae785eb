add_executable(hblite_controls_test controls_test.cc)
target_link_libraries(hblite_controls_test PRIVATE hblite_api fmt::fmt GTest::gmock_main)
gtest_discover_tests(hblite_controls_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

if(HBLITE_COMMAND)
  add_test(NAME HttpPort
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/http_test.py $<TARGET_FILE:hblite>)
  set_tests_properties(HttpPort PROPERTIES TIMEOUT 120)
endif()
