add_executable(hblite_arrow_test arrow_test.cc ../engine/printing.cc)
# Optimising them would take longer than running them.
target_compile_options(hblite_arrow_test PRIVATE -O0)
target_link_libraries(hblite_arrow_test PRIVATE hblite::hblite fmt::fmt GTest::gmock_main)
if(HBLITE_COMMAND)
  target_sources(hblite_arrow_test PRIVATE served_feed_test.cc)
  target_link_libraries(hblite_arrow_test PRIVATE
    hblite_client hblite_server hblite_shell hblite_wire)
endif()
gtest_discover_tests(hblite_arrow_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
