if(NOT HBLITE_COMMAND)
  return()
endif()

add_library(hblite_test_client STATIC client.cc serve_process.cc)
target_link_libraries(hblite_test_client PUBLIC hblite_server hblite_wire)
target_compile_definitions(hblite_test_client PRIVATE HBLITE_COMMAND="$<TARGET_FILE:hblite>")
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  target_compile_definitions(hblite_test_client PUBLIC HBLITE_SANITIZED)
endif()

add_executable(hblite_load load.cc)
target_link_libraries(hblite_load PRIVATE hblite_test_client fmt::fmt)
add_test(NAME LoadTest.AFewSeconds COMMAND hblite_load 6)

add_executable(hblite_server_test connection_test.cc limits_test.cc rpc_test.cc)
target_link_libraries(hblite_server_test PRIVATE hblite_test_client GTest::gmock_main)
gtest_discover_tests(hblite_server_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

# The command's refusals. 192.0.2.1 is reserved for examples, so no machine could bind it anyway.
function(serve_refuses name words)
  add_test(NAME ServeTest.${name} COMMAND hblite serve --zk-port 0 --rpc-port 0 ${ARGN})
  set_tests_properties(ServeTest.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${words} TIMEOUT 20)
endfunction()
serve_refuses(RefusesAnOpenAddress "Pass --allow-unauthenticated" --memory --bind 192.0.2.1)
serve_refuses(NeedsAStore "either DIR or --memory")
serve_refuses(NamesABadKey "hbase.rpc.timeout must be" --memory -D hbase.rpc.timeout=soon)
