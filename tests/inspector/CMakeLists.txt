add_executable(hblite_skew_test skew_test.cc)
target_link_libraries(hblite_skew_test PRIVATE hblite_inspect fmt::fmt GTest::gtest_main)
gtest_discover_tests(hblite_skew_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

add_executable(row_keys ${PROJECT_SOURCE_DIR}/examples/row-keys/row_keys.cc)
target_link_libraries(row_keys PRIVATE hblite_inspect)

if(HBLITE_COMMAND)
  file(GLOB lessons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/internals/*.md)
  add_test(NAME Lessons
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/check_pages.py --command $<TARGET_FILE:hblite>
      --command $<TARGET_FILE:row_keys> ${lessons} ${PROJECT_SOURCE_DIR}/docs/row-keys.md)
  set_tests_properties(Lessons PROPERTIES TIMEOUT 300)
endif()
