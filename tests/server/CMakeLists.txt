add_executable(hblite_server_test client.cc connection_test.cc rpc_test.cc)
target_link_libraries(hblite_server_test PRIVATE hblite_server hblite_wire GTest::gmock_main)
gtest_discover_tests(hblite_server_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

# The command's refusals. 192.0.2.1 is reserved for examples, so no machine could bind it anyway.
function(serve_refuses name words)
  add_test(NAME ServeTest.${name} COMMAND hblite serve --zk-port 0 --rpc-port 0 ${ARGN})
  set_tests_properties(ServeTest.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${words} TIMEOUT 20)
endfunction()
serve_refuses(RefusesAnOpenAddress "Pass --allow-unauthenticated" --memory --bind 192.0.2.1)
serve_refuses(NeedsAStore "either DIR or --memory")
serve_refuses(NamesABadKey "hbase.rpc.timeout must be" --memory -D hbase.rpc.timeout=soon)
