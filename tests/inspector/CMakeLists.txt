add_executable(hblite_skew_test skew_test.cc)
target_link_libraries(hblite_skew_test PRIVATE hblite_inspect fmt::fmt GTest::gtest_main)
gtest_discover_tests(hblite_skew_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

# docs/row-keys.md runs this.
add_executable(row_keys ${PROJECT_SOURCE_DIR}/examples/row-keys/row_keys.cc)
target_link_libraries(row_keys PRIVATE hblite_inspect)
