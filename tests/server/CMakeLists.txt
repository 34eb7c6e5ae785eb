add_executable(hblite_server_test client.cc connection_test.cc rpc_test.cc)
target_link_libraries(hblite_server_test PRIVATE hblite_server hblite_wire GTest::gmock_main)
gtest_discover_tests(hblite_server_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
