add_executable(hblite_controls_test controls_test.cc)
target_link_libraries(hblite_controls_test PRIVATE hblite_api fmt::fmt GTest::gmock_main)
gtest_discover_tests(hblite_controls_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
