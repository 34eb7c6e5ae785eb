add_executable(hblite_storage_test reads_test.cc storage_test.cc)
target_compile_definitions(hblite_storage_test PRIVATE
  HBLITE_FIRST_RELEASE_STORE="${CMAKE_CURRENT_SOURCE_DIR}/first-release")
target_link_libraries(hblite_storage_test PRIVATE hblite_api fmt::fmt GTest::gtest_main)
gtest_discover_tests(hblite_storage_test DISCOVERY_MODE PRE_TEST)
