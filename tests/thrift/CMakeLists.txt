if(NOT HBLITE_COMMAND)
  return()
endif()

add_executable(hblite_thrift_test gateway_test.cc)
target_link_libraries(hblite_thrift_test
  PRIVATE hblite_server hblite_wire hblite_thrift_idl GTest::gmock_main)
gtest_discover_tests(hblite_thrift_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
